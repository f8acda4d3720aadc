# What the installed mirt offers: its functions, the arguments that they act on, and their help.

mirt_exports <- function() {
  mirt <- asNamespace("mirt")
  Filter(function(name) exists(name, mirt, mode = "function"), getNamespaceExports(mirt))
}

# `methods` has an entry for each class that a generic takes, or one for "ANY".
mirt_entry <- function(name) {
  methods <- mirt_methods(name)
  describe <- function(f, class) {
    list(
      formals = names(formals(f)), defaults = vapply(formals(f), deparse1, ""),
      accepted = acted_on(f, c(class, if (class != "ANY") "SingleGroupClass"), name),
      technical = if (is.call(formals(f)$technical)) eval(formals(f)$technical)
    )
  }
  list(methods = Map(describe, methods, names(methods)), technical = technical_names(), help = mirt_help(name))
}

mirt_methods <- function(name) {
  mirt <- asNamespace("mirt")
  f <- get0(name, mirt, mode = "function")
  if (!methods::is(f, "genericFunction")) return(if (identical(environment(f), mirt)) list(ANY = f))
  own <- Filter(function(method) identical(environment(method), mirt), as.list(methods::findMethods(f)))
  found <- setNames(lapply(own, methods::unRematchDefinition), sub("#.*", "", names(own)))
  s3 <- grep(paste0("^", name, "\\."), getNamespaceInfo(mirt, "S3methods")[, 3], value = TRUE)
  c(found, setNames(mget(s3, mirt), substring(s3, nchar(name) + 2)))
}

# The arguments that `f` reads, and those read by the functions to which it hands its dots. `path`
# names the functions that led here.
acted_on <- function(f, classes, path) {
  code <- code_parts(list(as.list(formals(f)), body(f)))
  read <- intersect(names(formals(f)), code$symbols)
  if (!"..." %in% names(formals(f))) return(read)
  callees <- vapply(code$passing_dots, function(call) sub("^(mirt|lattice)::", "", deparse1(call[[1]])), "")
  beyond <- lapply(unique(callees), function(name) {
    # What mirt always passes itself cannot be given again.
    taken <- Reduce(intersect, lapply(code$passing_dots[callees == name], names))
    setdiff(acted_on_by(name, classes, path), taken)
  })
  setdiff(c(read, intersect(code$from_dots, documented_arguments()), unlist(beyond)), "...")
}

acted_on_by <- function(name, classes, path) {
  if (name %in% c("xyplot", "wireframe", "contourplot", "histogram", "bwplot")) {
    # Not `panel` and its like, whose text lattice would take for the name of a function.
    return(c("main", "sub", "xlab", "ylab", "xlim", "ylim", "layout", "aspect", "col", "lty", "lwd"))
  }
  if (name %in% c("integrate", "uniroot") || startsWith(name, "GPArotation::")) {
    return(names(formals(eval(str2lang(name))))[-1])
  }
  exported <- getNamespaceExports("mirt")
  # What a third exported function takes reaches it only in rare branches, and is ignored otherwise.
  if (sum(union(path, name) %in% exported) > 2) return(NULL)
  methods <- mirt_methods(name)
  if (any(names(methods) %in% setdiff(classes, "ANY"))) methods <- methods[names(methods) %in% classes]
  # A method may call its generic once more, for each group.
  if (name %in% path) methods <- methods[names(methods) == "SingleGroupClass" & sum(path == name) == 1]
  unlist(lapply(methods, function(f) {
    own <- names(formals(f))
    internal <- c(own[1], setdiff(own, documented_arguments()))
    setdiff(acted_on(f, classes, c(path, name)), internal)
  }))
}

# Those of any exported function, less the ones that mirt's inner functions pass among themselves.
documented_arguments <- local({
  found <- NULL
  function() {
    if (is.null(found)) {
      formals <- lapply(unlist(lapply(mirt_exports(), mirt_methods)), function(f) names(formals(f)))
      found <<- c(
        setdiff(unlist(formals), c("x", "data", "model", "structure", "item.Q")),
        "parprior", "customItems", "customItemsData", "customGroup", "leave_missing"
      )
    }
    found
  }
})

# The variables that code reads, what it picks out of its dots, and its calls that pass them on.
code_parts <- function(code) {
  symbols <- from_dots <- character()
  passing_dots <- list()
  visit <- function(x) {
    if (is.name(x)) symbols[length(symbols) + 1] <<- as.character(x)
    if (!is.call(x) && !is.list(x)) return()
    parts <- as.list(x)
    if (is.call(x)) {
      if (identical(x[[1]], quote(`$`))) {
        if (identical(x[[2]], quote(dots))) from_dots <<- c(from_dots, as.character(x[[3]]))
        parts <- parts[2]
      }
      if (identical(x[[1]], quote(`function`)) && "..." %in% names(x[[2]])) {
        from_dots <<- c(from_dots, names(x[[2]])[nzchar(as.character(x[[2]]))])
      }
      if (any(vapply(parts, identical, NA, quote(...)))) passing_dots <<- c(passing_dots, x)
    }
    lapply(parts, visit)
  }
  visit(code)
  list(symbols = symbols, from_dots = from_dots, passing_dots = passing_dots)
}

technical_names <- function() {
  assigns <- function(line) is.call(line) && identical(line[[2]], quote(gnames))
  eval(Find(assigns, as.list(body(asNamespace("mirt")$makeopts)))[[3]])
}

# Without the examples, which are R.
mirt_help <- function(name) {
  pages <- tools::Rd_db("mirt")
  page <- c(pages[[paste0(name, ".Rd")]], pages[[paste0(name, "-method.Rd")]])
  kept <- Filter(function(part) !identical(attr(part, "Rd_tag"), "\\examples"), page)
  text <- utils::capture.output(
    tools::Rd2txt(structure(kept, class = "Rd"), options = list(underline_titles = FALSE))
  )
  paste(text, collapse = "\n")
}
