five <- maths[, 1:5]
both <- c("a1", "d")
anchored <- multipleGroup(five, 1, pupils$country, invariance = c(colnames(five)[4:5], "free_means", "free_var"), SE = TRUE)
equal <- multipleGroup(five, 1, pupils$country, invariance = c(colnames(five), "free_means", "free_var"))
waves <- multipleGroup(five, 1, pupils$wave, invariance = c(colnames(five)[3:5], "free_means", "free_var"), SE = TRUE)
added <- DIF(anchored, both, items2test = 1:2, plotdif = TRUE, TOL = 0.01)
refitted <- extract.mirt(added, "DIF_coefficients")
tests <- list(
  DIF(anchored, "d", items2test = 1:3, Wald = TRUE, p.adjust = "fdr"),
  DIF(equal, both, scheme = "drop", items2test = "M1PTI2", TOL = 0.01),
  DIF(equal, "d", scheme = "drop_sequential", TOL = 0.01),
  DIF(anchored, "d", scheme = "add_sequential", items2test = 1:3, TOL = 0.01),
  DIF(waves, both, items2test = 1, pairwise = TRUE, TOL = 0.01),
  DIF(waves, "a1", items2test = 1:2, pairwise = TRUE, Wald = TRUE)
)
last <- DIF(anchored, "d", scheme = "add_sequential", items2test = 1:3, return_seq_model = TRUE, TOL = 0.01)
traces <- plot(last, type = "trace")
