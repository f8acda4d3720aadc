# Times plain mirt on a CSV whose first column is the group. Prints seconds, then numbers to check.
# Usage: Rscript invariance.R FILE study|cluster|fit|fit_repeated
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "plain_study.R"))

if (arguments[2] == "cluster") mirtCluster(2, use_mirai = FALSE)
if (startsWith(arguments[2], "fit")) {
  fit <- function(rows) mirt(data[rows, -1], 1, "2PL", SE = TRUE, verbose = FALSE)
  invisible(fit(1:500))
  repeats <- if (arguments[2] == "fit") 3 else 15
  seconds <- median(replicate(repeats, system.time(mod <<- fit(seq_len(nrow(data))))[["elapsed"]]))
  numbers <- extract.mirt(mod, "logLik")
} else {
  seconds <- system.time(study <- plain_study(data[-1], factor(data[[1]])))[["elapsed"]]
  numbers <- c(study$step1$X2, study$step2$X2)
}
cat(format(c(seconds, numbers), digits = 17), "\n")
