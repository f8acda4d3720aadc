# Calls mirt() or multipleGroup(). `call$people` holds their arguments that have a row for each
# person, and `call$arguments` the others. `...` replaces any.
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
  do.call(if (several) "multipleGroup" else "mirt", sapply(names(given), as.name), envir = frame)
}

# Applies `call$table` to mirt's own table of parameters. Rows that share a label are equal, and
# the table becomes `call$pars` if it sets any value.
with_table <- function(call, own = run_mirt(call, "values", invariance = "")) {
  table <- call$table
  if (is.null(table)) return(call)
  rows <- match(
    paste(table$group, table$item, table$name),
    paste(match(own$group, unique(own$group)), own$item, own$name)
  )
  stopifnot(!anyNA(rows))
  call$arguments$constrain <- unname(lapply(split(own$parnum[rows], as.integer(table$label)), sort))
  own$value[rows] <- ifelse(is.na(table$value), own$value[rows], table$value)
  for (column in c("est", "prior.type", "prior_1", "prior_2")) own[[column]][rows] <- table[[column]]
  if (!all(is.na(table$value))) call$pars <- own
  call
}
