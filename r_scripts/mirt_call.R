# Calls mirt(), multipleGroup() or bfactor(). `call$people` holds their arguments that have a
# row for each person, and `call$arguments` the others. `...` replaces any.
run_mirt <- function(call, pars = NULL, ...) {
  given <- c(call$people, call$arguments, list(verbose = FALSE))
  given[names(list(...))] <- list(...)
  if (is.data.frame(pars)) {
    pars$const <- "none"
    # free_means would replace the table's means with a start of its own, as it does in DIF().
    if (is.null(call$as_dif)) given$invariance <- setdiff(given$invariance, c("free_means", "free_var"))
  }
  given$pars <- pars
  several <- nlevels(given$group) > 1
  if (!several) given[c("group", "invariance")] <- NULL
  # By name, or the fit would keep a second copy of the data in its call.
  frame <- list2env(given, parent = asNamespace("mirt"))
  fitter <- if (length(given$model2)) "bfactor" else if (several) "multipleGroup" else "mirt"
  mod <- with_nodes(call$mends_nodes, do.call(fitter, sapply(names(given), as.name), envir = frame))
  if (isTRUE(call$mends_nodes) && isS4(mod)) mod@Options$mends_nodes <- TRUE
  mod
}

# mirt adds the means to its quasi-Monte Carlo nodes before it scales them, and so misplaces them.
with_nodes <- function(mended, expression) {
  if (!isTRUE(mended)) return(expression)
  shift <- mirt:::Theta_meanSigma_shift
  use <- function(one) utils::assignInNamespace("Theta_meanSigma_shift", one, "mirt")
  on.exit(use(shift))
  use(function(Theta, mean, sigma) sweep(shift(Theta, 0 * mean, sigma), 2, mean, "+"))
  expression
}

# Calls a function of mirt's that integrates over the factors, on the fit's grid where it can. For
# scores that has twice the nodes, as in mirt's defaults (121 and 61).
integrating <- function(f, mod, ..., scores = FALSE) {
  nodes <- mod@Options$quadpts
  factors <- mod@Model$nfact
  if (mod@Options$method != "QMCEM" && scores) nodes <- 2 * nodes - 1
  if (mod@Options$method != "QMCEM" && factors > 2 && (scores || factors > 3 || length(mod@Internals$bfactor))) nodes <- NULL
  qmc <- mod@Options$method == "QMCEM" || factors > 3
  with_nodes(mod@Options$mends_nodes, f(mod, ..., quadpts = nodes, theta_lim = mod@Options$theta_lim, QMC = qmc))
}

# Applies `call$table` to mirt's own table of parameters. Rows that share a tie or a label are equal,
# and the table becomes `call$pars` if it sets any value.
with_table <- function(call, own = run_mirt(call, "values", invariance = "")) {
  table <- call$table
  if (is.null(table)) return(call)
  rows <- match(
    paste(table$group, table$item, one_name(table$name)),
    paste(match(own$group, unique(own$group)), own$item, one_name(own$name))
  )
  stopifnot(!anyNA(rows))
  sets <- function(key) unname(lapply(split(own$parnum[rows], as.integer(key)), sort))
  call$arguments$constrain <- c(sets(table$tie), sets(table$label))
  own$value[rows] <- ifelse(is.na(table$value), own$value[rows], table$value)
  for (column in c("est", "prior.type", "prior_1", "prior_2")) own[[column]][rows] <- table[[column]]
  if (!all(is.na(table$value))) call$pars <- own
  call
}

# mirt calls a partial credit item's first intercept "d" if it is the only one.
one_name <- function(name) sub("^d1$", "d", name)
