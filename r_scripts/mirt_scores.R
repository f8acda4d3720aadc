# Scores and curves from a serialised mirt fit, one group at a time.

# One group as a model of its own. extract.group() misreads categories that do not start at 0.
group_model <- function(mod, group) {
  if (mod@Data$ngroups == 1) return(mod)
  mod@Data$data <- sweep(mod@Data$data, 2, mod@Data$mins)
  mod@Data$mins[] <- 0L
  parts <- mod@ParObjects$pars[[group]]@ParObjects$pars
  if (mod@Model$nfact > 1 || mod@Options$method != "EM" || "rsm" %in% mod@Model$itemtype) {
    # extract.group() would build another model here.
    alone <- mirt:::MGC2SC(mod, group)
    alone@Options <- mod@Options
    alone@Data[c("groupNames", "group")] <- list("all", factor(rep("all", nrow(alone@Data$data))))
    alone@Data[c("Freq", "fulldata")] <- lapply(alone@Data[c("Freq", "fulldata")], `[`, 1)
    alone@Internals$bfactor <- mod@Internals$bfactor
    return(alone)
  }
  alone <- mirt::extract.group(all_fixed(mod), group)
  alone@Options[c("quadpts", "theta_lim")] <- mod@Options[c("quadpts", "theta_lim")]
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

scoring_model <- function(mirt, group, rotation = NULL) {
  serialize(rotated(without_people(unserialize(mirt), group), rotation), NULL, xdr = FALSE)
}

# The matrix that takes an exploratory fit's loadings, or its slopes, to the rotated ones.
rotation_matrix <- function(mirt, rotate) {
  mod <- unserialize(mirt)
  loadings <- function(how) unclass(mirt::summary(mod, SE = FALSE, rotate = how, verbose = FALSE)$rotF)
  qr.solve(loadings("none"), loadings(rotate))
}

# An exploratory fit as a confirmatory one. fscores() would rotate it to slopes 1.702 times too small.
rotated <- function(mod, rotation) {
  if (is.null(rotation)) return(mod)
  mod@Options$exploratory <- FALSE
  factors <- seq_len(ncol(rotation))
  items <- mod@Data$nitems
  for (j in seq_len(items)) {
    mod@ParObjects$pars[[j]]@par[factors] <- mod@ParObjects$pars[[j]]@par[factors] %*% rotation
  }
  correlations <- solve(crossprod(rotation))
  mod@ParObjects$pars[[items + 1]]@par[-factors] <- correlations[lower.tri(correlations, TRUE)]
  mod
}

held_model <- function(call) serialize(held_fit(call), NULL, xdr = FALSE)

# Never on the multigroup fit: there WLE takes each row's missing items from another row.
# `patterns` counts categories from 0, with -1 for no answer.
score_group <- function(mod, patterns, ...) {
  # mirt fails on a lone pattern, so that gets company; callers drop the extra rows.
  if (all(t(patterns) == patterns[1, ])) patterns <- rbind(patterns, 0L, 1L)
  integrating(
    mirt::fscores, mod, response.pattern = sweep(as_responses(patterns), 2, mod@Data$mins, "+"), scores = TRUE,
    max_theta = max(20, abs(mod@Options$theta_lim)), verbose = FALSE, ...
  )
}

# `model` is from scoring_model(). With `maxima`, one for each distinct pattern, mirt starts there.
score_patterns <- function(model, patterns, method, maxima = NULL, ...) {
  rows <- seq_len(nrow(patterns))
  # nlm() takes forward differences, so its gradient vanishes half a step before the maximum.
  start <- if (length(maxima)) matrix(maxima - 5e-7 * pmax(abs(maxima), 1))
  scores <- withCallingHandlers(
    score_group(unserialize(model), patterns, method = method, start = start, ...),
    # The row numbers in this warning would mean nothing to the user, so they become a column.
    warning = function(w) {
      if (grepl("failed to converge", conditionMessage(w))) invokeRestart("muffleWarning")
    }
  )
  cbind(unclass(scores)[rows, , drop = FALSE], !rows %in% attr(scores, "failed2converge"))
}

# Both have an entry for each group; `patterns` may be NULL. Returns people by factors, draw after draw.
plausible_values <- function(models, patterns, draws, seed, ...) {
  set.seed(seed)
  lapply(seq_along(patterns), function(g) {
    if (is.null(patterns[[g]])) return(NULL)
    mod <- unserialize(models[[g]])
    values <- score_group(mod, patterns[[g]], plausible.draws = draws, ...)
    matrix(unlist(values), ncol = draws * mod@Model$nfact)[seq_len(nrow(patterns[[g]])), , drop = FALSE]
  })
}

empirical_reliability <- function(theta, se) {
  factors <- paste0("F", seq_len(ncol(theta)))
  mirt::empirical_rxx(`colnames<-`(cbind(theta, se), c(factors, paste0("SE_", factors))))
}

# By group and item: each category's probability, the expected score and the information.
item_curves <- function(mirt, theta, lowest) {
  mod <- unserialize(mirt)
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
