# The invariance study as a user of mirt would script it: the baseline for speed, and the oracle
# for the tests. `group` is a factor whose first level is the reference.

plain_study <- function(responses, group, itemtype = "2PL") {
  items <- colnames(responses)
  fit <- function(equal = NULL, SE = FALSE) {
    invariance <- if (length(equal)) c(equal, "free_means", "free_var") else ""
    multipleGroup(responses, 1, group, itemtype, invariance, SE = SE, verbose = FALSE)
  }
  m2 <- function(mod) unlist(M2(mod, calcNull = FALSE, CI = 0.95))

  alone <- lapply(levels(group), function(level) {
    mod <- mirt(responses[group == level, ], 1, itemtype, SE = TRUE, verbose = FALSE)
    scores <- fscores(mod, full.scores.SE = TRUE)
    list(
      m2 = m2(mod), vcov = vcov(mod), empirical = empirical_rxx(scores),
      q3 = residuals(mod, type = "Q3", Theta = scores[, 1, drop = FALSE], verbose = FALSE)
    )
  })

  configural <- fit()
  metric <- if (!identical(itemtype, "Rasch")) {
    multipleGroup(responses, 1, group, itemtype, c("slopes", "free_var"), verbose = FALSE)
  }
  constrained <- fit(items, SE = TRUE)
  tested <- if (identical(itemtype, "Rasch")) "d" else c("a1", "d")
  step1 <- DIF(constrained, tested, scheme = "drop", p.adjust = "none", verbose = FALSE)
  slopes <- coef(constrained, simplify = TRUE)[[1]]$items[, "a1"]
  ranked <- order(-slopes, step1$X2)
  anchors <- head(items[ranked][step1$p[ranked] >= 0.05], 5)
  others <- setdiff(items, anchors)
  step2 <- DIF(
    fit(anchors), tested, scheme = "add", items2test = others, p.adjust = "bonferroni",
    verbose = FALSE
  )
  flagged <- others[step2$adj_p < 0.05]
  partial <- fit(setdiff(items, flagged), SE = TRUE)

  sizes <- if (nlevels(group) == 2) {
    theta <- fscores(partial)[group != levels(group)[1], ]
    list(
      item = DRF(partial, DIF = TRUE), test = DRF(partial),
      item_in_sample = empirical_ES(partial, theta),
      test_in_sample = empirical_ES(partial, theta, DIF = FALSE)
    )
  }
  models <- list(constrained = constrained, partial = partial, configural = configural)
  list(
    alone = alone, anchors = anchors, flagged = flagged, step1 = step1, step2 = step2, sizes = sizes,
    invariance = anova(constrained, configural)[2, ],
    models = lapply(models, function(mod) list(fit = anova(mod), m2 = m2(mod))),
    coefficients = lapply(models[1:2], function(mod) {
      unname(lapply(coef(mod), function(parts) lapply(parts, unclass)))
    }),
    information = lapply(levels(group), function(g) testinfo(partial, matrix(-6:3), group = g)),
    # By number: given a name, expected.test() answers for the first group.
    expected = lapply(1:nlevels(group), function(g) expected.test(partial, matrix(-6:3), g))
  )
}
