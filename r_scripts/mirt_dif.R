# Tests of differential item functioning, on a serialised multipleGroup() fit.

# Refits the model once for each of `tests`, a list of (item, names, release, start). `release`
# frees the named parameters; otherwise they are made equal. Without `start` the refit is the one
# that mirt::DIF() makes, to the last digit, but under the baseline's controls.
refit_items <- function(mirt, tests, controls, free_groups, from_scratch) {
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
    refit <- converge(controls, at_maximum, function(...) {
      run_mirt(
        from$data, from$group, mod@Model$model, mod@Model$itemtype, invariance,
        constrain = constrain, pars = pars, large = tabulated, ...
      )
    })
    data.frame(fit_statistics(refit), item_difference(if (test$release) refit else mod, test$item))
  })
}

# For each name, the parameter's number in every group.
parameter_sets <- function(values, item, names) {
  lapply(names, function(name) values$parnum[item_numbers(values) == item & values$name == name])
}

# mirt::DRF()'s sDIF and uDIF for the focal group that differs most, without its second fit.
item_difference <- function(mod, item) {
  theta <- mod@Model$Theta
  score <- function(g) mirt::expected.item(mirt::extract.item(mod, item, group = g), theta)
  people <- function(g) mod@Internals$thetaPosterior[[g]]$posterior
  sizes <- each(2:mod@Data$ngroups, function(g) {
    difference <- score(g) - score(1)
    weight <- proportions(people(1) + people(g))
    data.frame(signed = sum(difference * weight), unsigned = sum(abs(difference) * weight))
  })
  sizes[which.max(sizes$unsigned), ]
}

wald_items <- function(mirt, tests) {
  mod <- unserialize(mirt)
  values <- mirt::mod2values(mod)
  column <- parameter_table(mod)$column
  each(tests, function(test) {
    contrasts <- each(parameter_sets(values, test$item, test$names), function(set) {
      unit <- diag(ncol(mod@vcov))[column[set], , drop = FALSE]
      sweep(-unit[-1, , drop = FALSE], 2, unit[1, ], "+")
    })
    data.frame(statistic = mirt::wald(mod, contrasts)$W, item_difference(mod, test$item))
  })
}

# From the upper tail: anova() reports a tiny p as 0. Untestable entries still count as tests.
chi_square_p <- function(statistic, df, adjust = "none") {
  p <- pchisq(statistic, df, lower.tail = FALSE)
  data.frame(p_value = p, p_adjusted = p.adjust(p, adjust, n = length(p)))
}
