# Tests of differential item functioning, on a serialised multipleGroup() fit.

# `tests` is a list of (item, release, call). Unless it starts at the maximum, a refit is the one that
# mirt::DIF() makes, to the last digit, but under the baseline's controls.
refit_items <- function(mirt, tests, by_people) {
  mod <- unserialize(mirt)
  own <- mirt::mod2values(mod)
  tabulated <- list(tabdata = mod@Data$tabdatalong, tabdata2 = mod@Data$tabdata, Freq = mod@Data$Freq)
  lapply(tests, function(test) {
    call <- test$call
    if (!call$at_maximum) call$as_dif <- TRUE
    # mirt's acceleration moves even a fixed value in its last digit, and DIF() starts from that.
    if (!is.null(call$table)) call$table$value[!call$table$est] <- NA
    call <- prepared(call, own)
    call$arguments$large <- tabulated
    refit <- converge(call)
    free <- if (test$release) refit else mod
    row <- data.frame(fit_statistics(refit), item_difference(free, test$item, by_people))
    list(row = row, parameters = if (is.na(row$signed)) parameter_table(free))
  })
}

# For the focal group that differs most. Without `by_people`, Python finds it from the estimates.
item_difference <- function(mod, item, by_people) {
  if (is.null(by_people)) return(data.frame(signed = NA, unsigned = NA))
  sizes <- each(2:mod@Data$ngroups, function(g) score_differences(mod, g, list(item), by_people))
  sizes[which.max(sizes$unsigned), ]
}

wald_items <- function(mirt, tests, by_people) {
  mod <- unserialize(mirt)
  rows <- parameter_table(mod)
  each(tests, function(test) {
    contrasts <- each(test$distinct, function(name) {
      unit <- diag(ncol(mod@vcov))[rows$column[rows$item == test$item & one_name(rows$name) == one_name(name)], , drop = FALSE]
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
