# WAIC and LOO on a whole log-likelihood array, on one core. Arguments: file, draws a chain, chains.
# Prints the seconds taken, not counting reading the file, then elpd_waic and elpd_loo.
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[2:3])
log_lik <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
dim(log_lik) <- c(shape, length(log_lik) / prod(shape))
invisible(loadNamespace("loo"))
seconds <- system.time({
  r_eff <- loo::relative_eff(exp(log_lik))
  dim(log_lik) <- c(prod(shape), length(r_eff))
  waic <- loo::waic(log_lik)
  loo <- loo::loo(log_lik, r_eff = r_eff, cores = 1)
})[["elapsed"]]
cat(format(c(seconds, waic$estimates[1, 1], loo$estimates[1, 1]), digits = 17))
