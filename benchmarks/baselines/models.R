# Times one fit of plain mirt. Prints the median seconds and the log-likelihood.
# Usage: Rscript models.R FILE CALL REPEATS, where the call finds the items in `x`.
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
x <- data[names(data) != "group"]
group <- data$group
invisible(mirt(expand.table(LSAT7), 1, SE = TRUE, verbose = FALSE))
call <- str2lang(arguments[2])
call$verbose <- FALSE
seconds <- replicate(as.integer(arguments[3]), system.time(mod <<- eval(call))[["elapsed"]])
cat(format(c(median(seconds), logLik(mod)), digits = 17), "\n")
