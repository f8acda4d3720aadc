# Fitting mirt models. `data` is an integer matrix with -1 for no answer, and `group` numbers each
# row's group, 1 being the reference. mirt sees only the names I1, I2, ... and G1, G2, ...

# `equal` numbers the items that are the same in all groups. `overrides` (group, item, name,
# value, est) replaces rows of mirt's parameter table; item 0 stands for the group itself.
# `priors` has the columns item, name, type, first and second.
fit_mirt <- function(data, group, itemtype, controls, equal = integer(), free_groups = FALSE,
                     priors = NULL, overrides = NULL, at_maximum = FALSE, se = TRUE) {
  data <- as_responses(data)
  group <- as_groups(group)
  model <- model_syntax(ncol(data), priors)
  invariance <- c(colnames(data)[equal], if (free_groups) c("free_means", "free_var"))
  pars <- NULL
  if (!is.null(overrides)) {
    # At the maximum every value is replaced, so mirt need not derive any from the data.
    from <- list(data = data, group = group)
    if (at_maximum) from <- stand_in(rep(2, ncol(data)), nlevels(group))
    pars <- run_mirt(
      from$data, from$group, model, itemtype, invariance, pars = "values",
      technical = told_categories(controls$categories)
    )
    pars <- override(pars, overrides)
  }
  mod <- converge(controls, at_maximum, pars, se, function(pars, ...) {
    # A table of parameters carries the constraints itself.
    run_mirt(data, group, model, itemtype, if (!is.data.frame(pars)) invariance, pars = pars, ...)
  })
  list(
    mirt = serialize(mod, NULL, xdr = FALSE),
    statistics = fit_statistics(mod),
    parameters = parameter_table(mod),
    vcov = mod@vcov
  )
}

run_mirt <- function(data, group, model, itemtype, invariance = NULL, ...) {
  if (nlevels(group) == 1) return(mirt::mirt(data, model, itemtype = itemtype, verbose = FALSE, ...))
  if (!length(invariance)) invariance <- ""
  mirt::multipleGroup(
    data, model, group, itemtype = itemtype, invariance = invariance, verbose = FALSE, ...
  )
}

# Runs `estimate(pars, ...)` under the controls, with each limit on cycles in turn until it converges.
converge <- function(controls, at_maximum, pars, se, estimate) {
  expected <- paste(c("EM cycles terminated", if (at_maximum) "converged immediately"), collapse = "|")
  controlled <- function(pars, SE = FALSE, TOL = controls$tolerance) {
    technical <- c(list(NCYCLES = cycles, theta_lim = controls$range), told_categories(controls$categories))
    withCallingHandlers(
      estimate(pars, SE = SE, quadpts = controls$nodes, TOL = TOL, technical = technical),
      warning = function(w) if (grepl(expected, conditionMessage(w))) invokeRestart("muffleWarning")
    )
  }
  # mirt's bookkeeping grows with the limit, and from the maximum one cycle is the rule.
  for (cycles in c(if (at_maximum) min(10, controls$cycles), controls$cycles)) {
    mod <- if (is.null(controls$priors)) {
      controlled(pars, se)
    } else {
      fit_with_priors(controlled, pars, controls$priors$beta, se)
    }
    if (ran_away(mod, controls$steepest)) {
      mod@OptimInfo$converged <- FALSE
      break
    }
    if (mod@OptimInfo$converged) break
  }
  mod
}

ran_away <- function(mod, steepest) {
  groups <- if (mod@Data$ngroups == 1) list(mod) else mod@ParObjects$pars
  steep <- function(item) item@est[1] && abs(item@par[1]) > steepest
  any(vapply(groups, function(one) any(vapply(one@ParObjects$pars[seq_len(mod@Data$nitems)], steep, NA)), NA))
}

# For responses that count from 0, and lack some of their items' categories.
told_categories <- function(n_categories) {
  if (is.null(n_categories)) return(list())
  list(customK = as.integer(n_categories), mins = integer(length(n_categories)))
}

as_responses <- function(data) {
  data[data < 0] <- NA
  colnames(data) <- paste0("I", seq_len(ncol(data)))
  data
}

as_groups <- function(group) factor(group, seq_len(max(group)), paste0("G", seq_len(max(group))))

# A few rows from which mirt builds a model of the same shape. Categories count from 0.
stand_in <- function(n_categories, n_groups) {
  top <- as.integer(n_categories) - 1L
  rows <- rbind(outer(0:max(top), top, pmin), diag(1L, length(top)))
  list(
    data = as_responses(rows[rep(seq_len(nrow(rows)), n_groups), ]),
    group = as_groups(rep(seq_len(n_groups), each = nrow(rows)))
  )
}

model_syntax <- function(n_items, priors) {
  if (is.null(priors)) return(1)
  terms <- with(priors, sprintf("(%d, %s, %s, %.17g, %.17g)", item, name, type, first, second))
  sprintf("F1 = 1-%d\nPRIOR = %s", n_items, paste(terms, collapse = ", "))
}

group_numbers <- function(pars) match(pars$group, unique(pars$group))

item_numbers <- function(pars) as.integer(sub("GROUP|I", "0", pars$item))

override <- function(pars, overrides) {
  rows <- match(
    paste(overrides$group, overrides$item, overrides$name),
    paste(group_numbers(pars), item_numbers(pars), pars$name)
  )
  stopifnot(!anyNA(rows))
  pars$value[rows] <- overrides$value
  pars$est[rows] <- overrides$est
  pars
}

fit_statistics <- function(mod) {
  from_mirt <- c(
    log_lik = "logLik", n_parameters = "nest", aic = "AIC", bic = "BIC", converged = "converged",
    cycles = "iterations", second_order = "secondordertest"
  )
  lapply(from_mirt, function(what) mirt::extract.mirt(mod, what))
}

# One row a parameter. `column` is its column of vcov, where guessing is on the logit scale.
parameter_table <- function(mod) {
  pars <- mirt::mod2values(mod)
  data.frame(
    group = group_numbers(pars), item = item_numbers(pars), name = pars$name, value = pars$value,
    free = pars$est, column = vcov_columns(mod, pars)
  )
}

# Discrimination and difficulty, one row a parameter.
classical_parameters <- function(mirt) {
  mod <- unserialize(mirt)
  groups <- mirt::coef(mod, IRTpars = TRUE, printSE = TRUE)
  if (mirt::extract.mirt(mod, "ngroups") == 1) groups <- list(groups)
  each(seq_along(groups), function(g) {
    each(seq_len(mirt::extract.mirt(mod, "nitems")), function(j) {
      values <- groups[[g]][[j]]
      se <- if (nrow(values) > 1) values[2, ] else NA_real_
      data.frame(group = g, item = j, name = colnames(values), value = values[1, ], se = unname(se))
    })
  })
}

each <- function(values, table_for) do.call(rbind, lapply(values, table_for))
