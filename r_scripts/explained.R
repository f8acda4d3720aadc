# The items' Rasch difficulties, and how much of them the components and position explain.

# responses: people x items, 0, 1 or NA.
rasch_difficulties <- function(responses) {
  responses[is.na(responses)] <- NA
  colnames(responses) <- paste0("I", seq_len(ncol(responses)))
  # Twice mirt's grid at its spacing: the ability SD is free here, and can be far above 1.
  rasch <- mirt::mirt(
    as.data.frame(responses), 1, itemtype = "Rasch", quadpts = 121, verbose = FALSE,
    technical = list(theta_lim = c(-12, 12), NCYCLES = 5000)
  )
  data.frame(
    difficulty = unname(-mirt::coef(rasch, simplify = TRUE)$items[, "d"]),
    converged = mirt::extract.mirt(rasch, "converged")
  )
}

# weights: items x components; difficulty and position: one an item.
explain_difficulty <- function(difficulty, weights, position) {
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
    predictors = c("components", "components + position"), n_items = length(difficulty),
    do.call(rbind, rows)
  )
}
