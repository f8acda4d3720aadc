# Scores and curves from a serialised mirt fit, one group at a time.

# One group as a model of its own. extract.group() misreads categories that do not start at 0.
group_model <- function(mod, group) {
  if (mod@Data$ngroups == 1) return(mod)
  mod@Data$data <- sweep(mod@Data$data, 2, mod@Data$mins)
  mod@Data$mins[] <- 0L
  alone <- mirt::extract.group(mod, group)
  # Its round trip through probabilities moves guessing in the last digit, and scores by 1e-7.
  for (j in seq_len(mod@Data$nitems)) {
    alone@ParObjects$pars[[j]]@par <- mirt::extract.item(mod, j, group)@par
  }
  alone
}

# Never on the multigroup fit: there WLE takes each row's missing items from another row.
# `patterns` counts categories from 0, with -1 for no answer.
score_group <- function(mod, group, patterns, controls, ...) {
  mod <- group_model(mod, group)
  # mirt fails on a lone pattern, so that gets company; callers drop the extra rows.
  if (all(t(patterns) == patterns[1, ])) patterns <- rbind(patterns, 0L, 1L)
  mirt::fscores(
    mod, response.pattern = sweep(as_responses(patterns), 2, mod@Data$mins, "+"),
    # Twice the nodes of the fit, as in mirt's defaults (121 and 61).
    quadpts = 2 * controls$nodes - 1, theta_lim = controls$range,
    max_theta = max(20, abs(controls$range)), verbose = FALSE, ...
  )
}

score_patterns <- function(mirt, group, patterns, method, controls) {
  rows <- seq_len(nrow(patterns))
  scores <- withCallingHandlers(
    score_group(unserialize(mirt), group, patterns, controls, method = method),
    # The row numbers in this warning would mean nothing to the user, so they become a column.
    warning = function(w) {
      if (grepl("failed to converge", conditionMessage(w))) invokeRestart("muffleWarning")
    }
  )
  cbind(unclass(scores)[rows, , drop = FALSE], !rows %in% attr(scores, "failed2converge"))
}

# `patterns` is a list with a matrix, or NULL, for each group. Returns people by draws for each.
plausible_values <- function(mirt, patterns, draws, seed, controls) {
  mod <- unserialize(mirt)
  set.seed(seed)
  lapply(seq_along(patterns), function(g) {
    if (is.null(patterns[[g]])) return(NULL)
    values <- score_group(mod, g, patterns[[g]], controls, plausible.draws = draws)
    matrix(unlist(values), ncol = draws)[seq_len(nrow(patterns[[g]])), , drop = FALSE]
  })
}

empirical_reliability <- function(scores) {
  mirt::empirical_rxx(cbind(F1 = scores[, 1], SE_F1 = scores[, 2]))
}

# By group and item: each category's probability, the expected score and the information.
item_curves <- function(mirt, theta) {
  mod <- unserialize(mirt)
  theta <- matrix(theta)
  lapply(seq_len(mod@Data$ngroups), function(g) {
    lapply(seq_len(mod@Data$nitems), function(j) {
      item <- if (mod@Data$ngroups == 1) mirt::extract.item(mod, j) else mirt::extract.item(mod, j, g)
      list(
        probability = mirt::probtrace(item, theta),
        expected_score = mirt::expected.item(item, theta, min = mod@Data$mins[j]),
        information = mirt::iteminfo(item, theta)
      )
    })
  })
}
