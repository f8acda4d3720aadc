# Scores and curves from a serialised mirt fit, one group at a time.

# One group as a model of its own. extract.group() misreads categories that do not start at 0.
group_model <- function(mod, group) {
  if (mod@Data$ngroups == 1) return(mod)
  mod@Data$data <- sweep(mod@Data$data, 2, mod@Data$mins)
  mod@Data$mins[] <- 0L
  parts <- mod@ParObjects$pars[[group]]@ParObjects$pars
  alone <- mirt::extract.group(all_fixed(mod), group)
  for (j in seq_along(parts)) alone@ParObjects$pars[[j]]@est <- parts[[j]]@est
  # Its round trip through probabilities moves guessing in the last digit, and scores by 1e-7.
  for (j in seq_len(mod@Data$nitems)) alone@ParObjects$pars[[j]]@par <- parts[[j]]@par
  alone
}

# extract.group() counts the estimates against one group's cells, of which three items have too few.
all_fixed <- function(mod) {
  for (g in seq_len(mod@Data$ngroups)) {
    for (j in seq_len(mod@Data$nitems + 1)) mod@ParObjects$pars[[g]]@ParObjects$pars[[j]]@est[] <- FALSE
  }
  mod@Model$constrain <- list()
  mod
}

# One group's model with a few rows in place of its people, which is all that scoring needs.
without_people <- function(mod, group) {
  few <- stand_in(mod@Data$K, mod@Data$ngroups)
  mod@Data$data <- sweep(few$data, 2, mod@Data$mins, "+")
  mod@Data$group <- few$group
  mod@Data[c("fulldata", "tabdata", "tabdatalong", "Freq", "wmiss", "rowID")] <- NULL
  mod@Internals$Pl <- NULL
  group_model(mod, group)
}

scoring_model <- function(mirt, group, items = NULL) {
  mod <- without_people(unserialize(mirt), group)
  serialize(if (is.null(items)) mod else only_items(mod, items), NULL, xdr = FALSE)
}

# A one-group model of some of its items.
only_items <- function(mod, items) {
  few <- stand_in(mod@Data$K[items], 1)
  build <- function(...) run_mirt(few$data, few$group, 1, mod@Model$itemtype[items], ...)
  values <- mirt::mod2values(mod)
  pars <- build(pars = "values")
  pars$value <- values$value[item_numbers(values) %in% c(0, items)]
  pars$est <- FALSE
  build(pars = pars, TOL = NaN)
}

# Never on the multigroup fit: there WLE takes each row's missing items from another row.
# `patterns` counts categories from 0, with -1 for no answer.
score_group <- function(mod, patterns, controls, ...) {
  # mirt fails on a lone pattern, so that gets company; callers drop the extra rows.
  if (all(t(patterns) == patterns[1, ])) patterns <- rbind(patterns, 0L, 1L)
  mirt::fscores(
    mod, response.pattern = sweep(as_responses(patterns), 2, mod@Data$mins, "+"),
    # Twice the nodes of the fit, as in mirt's defaults (121 and 61).
    quadpts = 2 * controls$nodes - 1, theta_lim = controls$range,
    max_theta = max(20, abs(controls$range)), verbose = FALSE, ...
  )
}

# `model` is from scoring_model(). With `maxima`, one for each distinct pattern, mirt starts there.
score_patterns <- function(model, patterns, method, controls, maxima = NULL) {
  rows <- seq_len(nrow(patterns))
  # nlm() takes forward differences, so its gradient vanishes half a step before the maximum.
  start <- if (length(maxima)) matrix(maxima - 5e-7 * pmax(abs(maxima), 1))
  scores <- withCallingHandlers(
    score_group(unserialize(model), patterns, controls, method = method, start = start),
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
    values <- score_group(without_people(mod, g), patterns[[g]], controls, plausible.draws = draws)
    matrix(unlist(values), ncol = draws)[seq_len(nrow(patterns[[g]])), , drop = FALSE]
  })
}

empirical_reliability <- function(scores) {
  mirt::empirical_rxx(cbind(F1 = scores[, 1], SE_F1 = scores[, 2]))
}

# By group and item: each category's probability, the expected score and the information.
item_curves <- function(mirt, theta, lowest) {
  mod <- unserialize(mirt)
  theta <- matrix(theta)
  lapply(seq_len(mod@Data$ngroups), function(g) {
    lapply(seq_len(mod@Data$nitems), function(j) {
      item <- if (mod@Data$ngroups == 1) mirt::extract.item(mod, j) else mirt::extract.item(mod, j, g)
      list(
        probability = mirt::probtrace(item, theta),
        expected_score = mirt::expected.item(item, theta, min = lowest[j]),
        information = mirt::iteminfo(item, theta)
      )
    })
  })
}
