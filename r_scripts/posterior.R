# Convergence diagnostics from the posterior package.

# draws: iterations x chains x parameters.
mixing_diagnostics <- function(draws) {
  data.frame(
    rhat = apply(draws, 3, posterior::rhat),
    ess_bulk = without_warnings("ESS has been capped", apply(draws, 3, posterior::ess_bulk)),
    ess_tail = without_warnings("ESS has been capped", apply(draws, 3, posterior::ess_tail))
  )
}

# Evaluates `code`, dropping only the warnings that match `pattern`.
without_warnings <- function(pattern, code) {
  withCallingHandlers(code, warning = function(w) {
    if (grepl(pattern, conditionMessage(w))) invokeRestart("muffleWarning")
  })
}
