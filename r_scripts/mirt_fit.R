# Running a MirtCall. In `call$people`, `data` is an integer matrix with -1 for no answer, and `group`
# numbers each row's group, 1 being the reference. mirt sees only the names I1, I2, ... and G1, G2, ...

fit_mirt <- function(call, se) {
  mod <- converge(prepared(call), se)
  list(
    mirt = serialize(mod, NULL, xdr = FALSE),
    statistics = fit_statistics(mod),
    parameters = parameter_table(mod),
    vcov = mod@vcov
  )
}

prepared <- function(call, ...) {
  few <- function() replace(call, "people", list(stand_in(call$categories, max(call$table$group))))
  if (is.null(call$people)) return(with_table(few(), ...))
  call$people[c("data", "group")] <- with(call$people, list(as_responses(data), as_groups(group)))
  # At the maximum every value is replaced, so mirt need not derive any from the data.
  if (call$at_maximum) with_table(call, with_table(few())$pars) else with_table(call, ...)
}

# The model at the table's values.
held_fit <- function(call) {
  call <- prepared(call)
  run_mirt(call, call$pars, TOL = NaN)
}

# Runs the call with each limit on cycles in turn, until it converges.
converge <- function(call, se = FALSE) {
  expected <- paste(c("EM cycles terminated", if (call$at_maximum) "converged immediately"), collapse = "|")
  estimate <- function(pars, ...) {
    withCallingHandlers(
      run_mirt(call, pars, ...),
      warning = function(w) if (grepl(expected, conditionMessage(w))) invokeRestart("muffleWarning")
    )
  }
  # mirt's bookkeeping grows with the limit, and from the maximum one cycle is the rule.
  for (cycles in c(if (call$at_maximum) min(10, call$cycles), call$cycles)) {
    call$arguments$technical$NCYCLES <- cycles
    mended <- length(c(call$beta, call$lognormal)) > 0
    mod <- if (mended) fit_with_priors(estimate, call$pars, call$beta, se) else estimate(call$pars, SE = se)
    if (ran_away(mod, call$steepest)) {
      mod@OptimInfo$converged <- FALSE
      break
    }
    if (mod@OptimInfo$converged) break
  }
  mod
}

ran_away <- function(mod, steepest) {
  groups <- if (mod@Data$ngroups == 1) list(mod) else mod@ParObjects$pars
  steep <- function(item) any((item@est & abs(item@par) > steepest)[seq_len(item@nfact)])
  any(vapply(groups, function(one) any(vapply(one@ParObjects$pars[seq_len(mod@Data$nitems)], steep, NA)), NA))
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
    group = match(pars$group, unique(pars$group)), item = as.integer(sub("GROUP|I", "0", pars$item)),
    name = pars$name, value = pars$value, column = vcov_columns(mod, pars)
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
