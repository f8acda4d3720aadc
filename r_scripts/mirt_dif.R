# Tests of differential item functioning, on a serialised multipleGroup() fit.

# Refits the model once for each of `tests`, a list of (item, names, release, start). `release`
# frees the named parameters; otherwise they are made equal. Without `start` the refit is the one
# that mirt::DIF() makes, to the last digit, but under the baseline's controls.
refit_items <- function(mirt, tests, controls, free_groups, from_scratch, by_people) {
  mod <- unserialize(mirt)
  values <- mirt::mod2values(mod)
  values$const <- "none"
  # mirt keeps a prior on only the first of equal parameters; a released one needs its own.
  prior <- c("prior.type", "prior_1", "prior_2")
  values[prior] <- values[rep(which(values$group == "G1"), mod@Data$ngroups), prior]
  tabulated <- list(tabdata = mod@Data$tabdatalong, tabdata2 = mod@Data$tabdata, Freq = mod@Data$Freq)
  each(tests, function(test) {
    sets <- parameter_sets(values, test$item, test$names)
    constrain <- mod@Model$constrain
    constrain <- if (test$release) {
      Filter(function(set) !any(set %in% unlist(sets)), constrain)
    } else {
      c(constrain, sets)
    }
    at_maximum <- !is.null(test$start)
    from <- if (at_maximum) stand_in(mod@Data$K, mod@Data$ngroups) else mod@Data
    pars <- if (at_maximum) override(values, test$start) else if (test$release || !from_scratch) values
    invariance <- if (free_groups && !at_maximum) c("free_means", "free_var")
    refit <- converge(controls, at_maximum, pars, FALSE, function(pars, ...) {
      run_mirt(
        from$data, from$group, mod@Model$model, mod@Model$itemtype, invariance,
        constrain = constrain, pars = pars, large = tabulated, ...
      )
    })
    free <- if (test$release) refit else mod
    data.frame(fit_statistics(refit), item_difference(free, test$item, by_people))
  })
}

# For each name, the parameter's number in every group.
parameter_sets <- function(values, item, names) {
  lapply(names, function(name) values$parnum[item_numbers(values) == item & values$name == name])
}

# For the focal group that differs most.
item_difference <- function(mod, item, by_people) {
  sizes <- each(2:mod@Data$ngroups, function(g) score_differences(mod, g, list(item), by_people))
  sizes[which.max(sizes$unsigned), ]
}

wald_items <- function(mirt, tests, by_people) {
  mod <- unserialize(mirt)
  values <- mirt::mod2values(mod)
  column <- vcov_columns(mod, values)
  each(tests, function(test) {
    contrasts <- each(parameter_sets(values, test$item, test$names), function(set) {
      unit <- diag(ncol(mod@vcov))[column[set], , drop = FALSE]
      sweep(-unit[-1, , drop = FALSE], 2, unit[1, ], "+")
    })
    data.frame(statistic = mirt::wald(mod, contrasts)$W, item_difference(mod, test$item, by_people))
  })
}

# From the upper tail: anova() reports a tiny p as 0. Untestable entries still count as tests.
chi_square_p <- function(statistic, df, adjust = "none", n = length(statistic)) {
  p <- pchisq(statistic, df, lower.tail = FALSE)
  data.frame(p_value = p, p_adjusted = p.adjust(p, adjust, n = n))
}
