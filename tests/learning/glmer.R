# Prints glmer's estimates, their standard errors, and the SD of the person intercept.
long <- read.csv(commandArgs(trailingOnly = TRUE))
design <- as.matrix(long[-(1:2)])
# On the nearly collinear columns themselves, glmer's optimiser needs many minutes.
back <- solve(chol(crossprod(design) / nrow(design)))
columns <- design %*% back
fit <- lme4::glmer(
  correct ~ 0 + columns + (1 | person), long, binomial, nAGQ = 15,
  control = lme4::glmerControl(optimizer = "bobyqa")
)
errors <- sqrt(diag(back %*% as.matrix(vcov(fit)) %*% t(back)))
cat(back %*% lme4::fixef(fit), errors, lme4::getME(fit, "theta"))
