# The kind of each call of mirt in some code: its function, what made its first argument, the names
# of its arguments, and the words given to those that choose what it does.
kinds_of_call <- function(code) {
  makers <- c("mirt", "multipleGroup", "bfactor", "mixedmirt", "fixedCalib", "DIF")
  choosing <- c(
    "itemtype", "method", "dentype", "optimizer", "SE.type", "type", "scheme", "rotate", "pars",
    "PAU", "NEMC", "what", "p.adjust", "invariance", "technical"
  )
  made_by <- list()
  found <- list()
  maker <- function(x) if (is.name(x)) made_by[[as.character(x)]] else if (is.call(x)) intersect(deparse1(x[[1]]), makers)
  words <- function(x) {
    if (is.character(x)) return(sub("-[0-9]+$", "", x))
    if (is.call(x) && identical(x[[1]], quote(list))) return(names(x)[-1])
    if (is.call(x) && deparse1(x[[1]]) %in% c("c", "rep")) unlist(lapply(as.list(x)[-1], words))
  }
  visit <- function(x) {
    if (!is.call(x)) return()
    lapply(as.list(x), visit)
    name <- deparse1(x[[1]])
    if (name == "<-" && is.name(x[[2]])) made_by[as.character(x[[2]])] <<- list(maker(x[[3]]))
    if (!name %in% getNamespaceExports("mirt")) return()
    f <- get(name)
    given <- as.list(match.call(f, x))[-1]
    of <- if (length(given)) maker(given[[1]])
    # Such as the summary of a linear model.
    if (isGeneric(name) && !length(of) && !name %in% "anova") return()
    if (name == "anova" && grepl("^lmod", deparse1(given[[1]]))) return()
    chosen <- given[names(given) %in% choosing]
    features <- c(
      setdiff(names(given), ""), paste("of", of)[length(of)],
      unlist(Map(function(x, name) sprintf("%s=%s", name, words(x)), chosen, names(chosen)))
    )
    found[[length(found) + 1]] <<- list(name = name, features = I(unique(unname(features))))
  }
  lapply(code, visit)
  found
}

kinds_in_help <- function(page) {
  file <- tempfile()
  tools::Rd2ex(tools::Rd_db("mirt")[[paste0(page, ".Rd")]], file, commentDontrun = FALSE, commentDonttest = FALSE)
  kinds_of_call(parse(file))
}
