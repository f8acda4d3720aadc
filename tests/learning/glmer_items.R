# With a residual for each item. Prints glmer's estimates, their standard errors, the SDs of the
# person and the item intercepts, and the items' own intercepts.
long <- read.csv(commandArgs(trailingOnly = TRUE))
design <- as.matrix(long[-(1:3)])
back <- solve(chol(crossprod(design) / nrow(design)))
columns <- design %*% back
fit <- lme4::glmer(
  correct ~ 0 + columns + (1 | person) + (1 | item), long, binomial,
  control = lme4::glmerControl(optimizer = "bobyqa")
)
errors <- sqrt(diag(back %*% as.matrix(vcov(fit)) %*% t(back)))
cat(back %*% lme4::fixef(fit), errors, lme4::getME(fit, "theta"), lme4::ranef(fit)$item[, 1])
