# mirt's derivatives of two priors are wrong: a beta prior on guessing lacks the chain rule, and a
# lognormal one has a sign wrong in its curvature. Its normal prior is right, and stands in for both.

# `estimate(pars, ...)` calls mirt, from its own starting values if `pars` is NULL. `beta` holds the
# shapes of the prior on guessing, if there is one.
fit_with_priors <- function(estimate, pars, beta = NULL, se = FALSE) {
  mod <- if (length(beta)) beta_mode(estimate, pars, beta) else estimate(pars)
  if (se) with_true_errors(mod, estimate) else mod
}

# Each round gives the logit of guessing a normal prior with the beta's gradient and curvature at
# the estimate so far. Once that stays put, it is the beta's mode.
beta_mode <- function(estimate, pars, beta) {
  if (is.null(pars)) pars <- estimate("values")
  guessing <- pars$name == "g" & pars$est
  cycles <- 0
  # A late round starts at its maximum, which mirt would warn of.
  at_once <- function(w) if (grepl("converged immediately", conditionMessage(w))) invokeRestart("muffleWarning")
  for (round in 1:30) {
    g <- pars$value[guessing]
    curvature <- (sum(beta) - 2) * g * (1 - g)
    pars$prior.type[guessing] <- "norm"
    pars$prior_1[guessing] <- qlogis(g) + (beta[1] - 1 - (sum(beta) - 2) * g) / curvature
    pars$prior_2[guessing] <- 1 / sqrt(curvature)
    mod <- withCallingHandlers(estimate(pars), warning = at_once)
    mod@OptimInfo$iter <- cycles <- cycles + mod@OptimInfo$iter
    pars$value <- mirt::mod2values(mod)$value
    settled <- max(abs(qlogis(pars$value[guessing]) - qlogis(g))) < 0.002
    if (settled || !mod@OptimInfo$converged) break
  }
  mod@OptimInfo$converged <- settled && mod@OptimInfo$converged
  mod
}

# The information is taken at the estimates, with a steep normal prior for each lognormal one so
# that it can be inverted. That prior's curvature is then exchanged for the lognormal's.
with_true_errors <- function(mod, estimate) {
  steep <- 1e4
  pars <- normal <- mirt::mod2values(mod)
  lognormal <- pars$prior.type == "lnorm"
  normal[lognormal, c("prior.type", "prior_2")] <- list("norm", 1 / sqrt(steep))
  mod@vcov <- estimate(normal, SE = TRUE, TOL = NaN)@vcov
  mod@Options$SE <- TRUE
  mod@OptimInfo$secondordertest <- FALSE
  if (anyNA(mod@vcov)) return(mod)
  column <- vcov_columns(mod, pars)
  slopes <- pars[lognormal, ]
  curvature <- with(slopes, (1 - prior_2^2 - log(value) + prior_1) / (value * prior_2)^2)
  information <- solve(mod@vcov)
  diagonal <- cbind(column[lognormal], column[lognormal])
  information[diagonal] <- information[diagonal] - steep + curvature
  if (min(eigen(information, TRUE, only.values = TRUE)$values) <= 0) return(mod)
  mod@vcov <- solve(information)
  mod@OptimInfo$secondordertest <- TRUE
  errors <- unname(sqrt(diag(mod@vcov))[column])
  with_errors <- function(one) {
    one@ParObjects$pars <- lapply(one@ParObjects$pars, function(part) {
      if (inherits(part, "SingleGroupClass")) return(with_errors(part))
      part@SEpar <- errors[part@parnum]
      part
    })
    one
  }
  with_errors(mod)
}

# Each parameter's column of vcov, whose names list the numbers of the parameters that share one.
vcov_columns <- function(mod, pars) {
  sharing <- lapply(strsplit(as.character(colnames(mod@vcov)), ".", fixed = TRUE), `[`, -1)
  rep(seq_along(sharing), lengths(sharing))[match(pars$parnum, unlist(sharing))]
}
