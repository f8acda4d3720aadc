# How much of the Rasch item difficulties the components explain, and whether position adds to it.

# responses: people x items, 0, 1 or NA; weights: items x components; position: one an item.
explain_difficulty <- function(responses, weights, position) {
  responses[is.na(responses)] <- NA
  colnames(responses) <- paste0("I", seq_len(ncol(responses)))
  # Twice mirt's grid at its spacing: the ability SD is free here, and can be far above 1.
  rasch <- mirt::mirt(
    as.data.frame(responses), 1, itemtype = "Rasch", quadpts = 121, verbose = FALSE,
    technical = list(theta_lim = c(-12, 12), NCYCLES = 5000)
  )
  difficulty <- -mirt::coef(rasch, simplify = TRUE)$items[, "d"]
  fits <- list(lm(difficulty ~ 1), lm(difficulty ~ weights), lm(difficulty ~ weights + position))
  rows <- lapply(2:3, function(step) {
    test <- anova(fits[[step - 1]], fits[[step]])[2, ]
    fit <- summary(fits[[step]])
    data.frame(
      r_squared = fit$r.squared, adj_r_squared = fit$adj.r.squared, statistic = test[["F"]],
      df = test$Df, df_residual = test$Res.Df, p_value = test[["Pr(>F)"]]
    )
  })
  data.frame(
    predictors = c("components", "components + position"), n_items = ncol(responses),
    do.call(rbind, rows), converged = mirt::extract.mirt(rasch, "converged")
  )
}
