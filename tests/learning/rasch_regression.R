# R squared of Rasch difficulties on the weights, without and with position, position's p, and the
# difficulties.
files <- commandArgs(trailingOnly = TRUE)
fit <- mirt::mirt(
  read.csv(files[1]), 1, "Rasch", quadpts = 121, technical = list(theta_lim = c(-12, 12)), verbose = FALSE
)
items <- read.csv(files[2])
items$b <- mirt::coef(fit, IRTpars = TRUE, simplify = TRUE)$items[, "b"]
without <- summary(lm(b ~ ., items))
items$position <- seq_len(nrow(items))
with <- summary(lm(b ~ ., items))
cat(format(c(without$r.squared, with$r.squared, with$coefficients["position", 4], items$b), digits = 17))
