# WAIC and LOO from the loo package. Both are pointwise, so any block of columns can go alone.

# log_lik: draws x observations, with the chains one after another.
pointwise_criteria <- function(log_lik, n_chains, with_loo) {
  # These warnings would count within one block; the caller counts over all of them.
  without_warnings("p_waic estimates|Pareto k diagnostic|ESS has been capped", {
    table <- as.data.frame(loo::waic(log_lik)$pointwise)
    if (with_loo) {
      r_eff <- relative_efficiency(log_lik, n_chains)
      fit <- loo::loo(log_lik, r_eff = r_eff, cores = 1)
      table <- cbind(
        table, fit$pointwise[, c("elpd_loo", "mcse_elpd_loo", "p_loo", "looic"), drop = FALSE],
        pareto_k = loo::pareto_k_values(fit),
        high_pareto_k = seq_along(r_eff) %in% loo::pareto_k_ids(fit),
        r_eff = r_eff
      )
    }
    table
  })
}

# Of the likelihoods, not of their logarithms.
relative_efficiency <- function(log_lik, n_chains) {
  # A whole person's likelihood can be so small that it passes for a constant. Scale is immaterial.
  if (min(log_lik) < -15) log_lik <- sweep(log_lik, 2, apply(log_lik, 2, max))
  likelihood <- exp(log_lik)
  dim(likelihood) <- c(nrow(log_lik) / n_chains, n_chains, ncol(log_lik))
  loo::relative_eff(likelihood, cores = 1)
}

# With a single "draw", loo::elpd() takes the values as they are, and totals them.
as_elpd <- function(values) loo::elpd(matrix(values, nrow = 1))

# pointwise: observations x criteria.
criterion_totals <- function(pointwise) {
  totals <- apply(pointwise, 2, function(values) as_elpd(values)$estimates["elpd", ])
  data.frame(estimate = totals["Estimate", ], std_error = totals["SE", ])
}

# pointwise: observations x models. The rows of the result are in the order of its columns.
elpd_differences <- function(pointwise) {
  if (ncol(pointwise) == 1) return(data.frame(elpd_diff = 0, se_diff = 0))
  models <- paste0("model", seq_len(ncol(pointwise)))
  elpds <- stats::setNames(apply(pointwise, 2, as_elpd, simplify = FALSE), models)
  # A matrix with row names before loo 2.10, and a data frame with a column `model` since.
  compared <- as.data.frame(unclass(loo::loo_compare(elpds)))
  ranked <- if ("model" %in% names(compared)) compared$model else rownames(compared)
  compared[match(models, ranked), c("elpd_diff", "se_diff")]
}
