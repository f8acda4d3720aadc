# The one door through which Python calls these scripts.

# Calls a function by name, and returns its value with its warnings or its error as data.
run_task <- function(name, arguments) {
  outcome <- list(value = NULL, warnings = character(), error = NULL, missing_package = NULL)
  tryCatch(
    withCallingHandlers(
      outcome["value"] <- list(plain(do.call(name, arguments, envir = environment(run_task)))),
      warning = function(w) {
        outcome$warnings <<- c(outcome$warnings, conditionMessage(w))
        invokeRestart("muffleWarning")
      },
      message = function(m) invokeRestart("muffleMessage")
    ),
    packageNotFoundError = function(e) outcome$missing_package <<- e$package,
    error = function(e) outcome$error <<- conditionMessage(e)
  )
  outcome
}

# Numbers leave as doubles: an integer or logical NA would arrive as -2147483648.
plain <- function(x) {
  if (is.data.frame(x)) return(list2DF(lapply(x, function(column) as.vector(plain(column)))))
  if (is.list(x)) return(lapply(x, plain))
  if (is.null(x) || is.raw(x)) return(x)
  if (is.character(x) || is.factor(x)) return(as.character(x))
  structure(as.double(x), dim = dim(x))
}

# Versions and locations, without loading the packages.
installed_versions <- function(packages = c("mirt", "loo", "posterior")) {
  paths <- vapply(packages, function(name) system.file(package = name), "")
  version <- function(name) if (nzchar(paths[[name]])) format(utils::packageVersion(name)) else ""
  data.frame(
    name = c("R", packages),
    version = c(format(getRversion()), vapply(packages, version, "")),
    path = c(R.home(), paths)
  )
}
