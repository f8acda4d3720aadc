# loo and posterior, called as an R user would. Arguments: folder, draws a chain, chains.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
shape <- as.integer(arguments[2:3])
read <- function(file) {
  values <- readBin(file, "double", file.size(file) / 8)
  array(values, c(shape, length(values) / prod(shape)))
}
save_table <- function(table, file) write.csv(format(as.data.frame(table), digits = 17), file)

loos <- list()
for (file in Sys.glob("*.log_lik")) {
  name <- sub(".log_lik", "", file, fixed = TRUE)
  log_lik <- read(file)
  waic <- loo::waic(log_lik)
  loos[[name]] <- fit <- loo::loo(log_lik, r_eff = loo::relative_eff(exp(log_lik)))
  save_table(rbind(waic$estimates, fit$estimates), paste0(name, ".totals"))
  high <- seq_len(dim(log_lik)[3]) %in% loo::pareto_k_ids(fit)
  pointwise <- cbind(waic$pointwise, fit$pointwise[, 1:4], pareto_k = fit$diagnostics$pareto_k)
  save_table(cbind(pointwise, high_pareto_k = high), paste0(name, ".pointwise"))
}
if (length(loos) > 1) save_table(unclass(loo::loo_compare(loos)), "compared")
for (file in Sys.glob("*.draws")) {
  summary <- posterior::summarise_draws(
    read(file), "mean", "sd", ~ posterior::quantile2(.x, c(0.025, 0.975)), "rhat", "ess_bulk", "ess_tail"
  )
  save_table(sapply(summary[-1], as.numeric), paste0(file, ".summary"))
}
