# Calls any function of mirt, and describes what comes back.

# `models` holds the serialised objects that `arguments` refer to by name. `labels` has the text
# that a plot shows for each stand-in.
call_mirt <- function(name, arguments, models, labels, seed) {
  picture <- tempfile(fileext = ".png")
  devices <- grDevices::dev.list()
  close_devices <- function() for (device in setdiff(grDevices::dev.list(), devices)) grDevices::dev.off(device)
  before <- options(device = function() grDevices::png(picture, 7, 5, "in", res = 150))
  on.exit({
    close_devices()
    options(before)
    unlink(picture)
  })

  outcome <- list(notes = character())
  note <- function(restart) function(condition) {
    outcome$notes <<- c(outcome$notes, conditionMessage(condition))
    tryInvokeRestart(restart)
  }
  run <- function() {
    frame <- list2env(lapply(models, restored_model), parent = asNamespace("mirt"))
    call <- call_by_name(name, arguments, frame)
    set.seed(seed, "default", "default", "default")
    state <- globalenv()$.Random.seed
    value <- eval(call, frame)
    outcome$drew <<- !identical(state, globalenv()$.Random.seed)
    if (inherits(value, "trellis")) plot(with_shown_labels(value, labels), panel.error = NULL)
    outcome$value <<- described(value)
  }
  printed <- utils::capture.output(invisible(tryCatch(
    withCallingHandlers(run(), warning = note("muffleWarning"), message = note("muffleMessage")),
    error = function(e) outcome$failure <<- if (inherits(e, "packageNotFoundError")) stop(e) else conditionMessage(e)
  )))
  close_devices()
  if (file.exists(picture)) outcome$picture <- readBin(picture, "raw", file.size(picture))
  c(outcome, list(printed = printed))
}

# Puts each value in `frame`, or a fit would keep a second copy of the data in its call.
call_by_name <- function(name, arguments, frame) {
  symbols <- Map(function(node, argument) {
    if (!is.null(node$model)) return(as.name(node$model))
    assign(argument, built_value(node, frame), frame)
    as.name(argument)
  }, arguments$nodes, arguments$names)
  as.call(c(as.name(name), setNames(symbols, arguments$names)))
}

restored_model <- function(model) {
  mod <- unserialize(model$serialized)
  if (is.null(model$items)) mod else with_labels(mod, model$items, model$groups)
}

# A node is a value, a model, a formula's text, or a call of one of R's constructors on nodes.
built_value <- function(node, frame) {
  if (!is.null(node$model)) return(frame[[node$model]])
  if (!is.null(node$formula)) {
    code <- str2lang(node$formula)
    if (!is.call(code) || !identical(code[[1]], quote(`~`))) stop("not a formula: ", node$formula)
    return(eval(code, globalenv()))
  }
  if (!is.null(node$array)) return(replace(node$array, is.na(node$array), NA))
  if (is.null(node$constructor)) return(node$scalar)
  parts <- lapply(node$nodes, built_value, frame)
  if (any(nzchar(node$names))) names(parts) <- node$names
  do.call(node$constructor, parts, quote = TRUE, envir = baseenv())
}

# A value with its type, labels and gaps as data, which `plain()` would drop.
described <- function(x) {
  if (inherits(x, "formula")) return(list(kind = "formula", text = deparse1(x)))
  if (inherits(x, c("trellis", "gtable"))) return(list(kind = "plot", points = described(plotted_points(x))))
  if (isS4(x) && !is.function(x) || inherits(x, "mirt.model")) {
    printed <- utils::capture.output(if (isS4(x)) methods::show(x) else print(x$x, quote = FALSE))
    return(list(kind = "object", class = class(x), serialized = serialize(x, NULL, xdr = FALSE), printed = printed))
  }
  if (inherits(x, c("data.frame", "itemGAM"))) {
    columns <- lapply(x, identity)
    if (any(lengths(lapply(columns, dim)) > 0)) columns <- do.call(data.frame, c(columns, check.names = FALSE))
    return(list(
      kind = "table", columns = unname(lapply(columns, described)), names = names(columns),
      rows = if (is.character(attr(x, "row.names"))) rownames(x), extras = described_extras(x)
    ))
  }
  if (is.list(x)) return(list(kind = "list", parts = unname(lapply(x, described)), names = names(x)))
  if (is.null(x) || !is.atomic(x)) return(list(kind = "nothing"))
  values <- as.vector(unclass(x))
  list(
    kind = "array", type = typeof(x), levels = levels(x), missing = which(is.na(values)),
    values = if (is.character(values)) replace(values, is.na(values), "") else values,
    shape = if (is.array(x)) dim(x) else length(x),
    labels = lapply(unname(if (is.array(x)) dimnames(x) else list(names(x))), function(axis) {
      if (length(axis)) replace(axis, is.na(axis), "NA")
    }),
    extras = described_extras(x)
  )
}

# Attributes that mirt reads again, such as the item types of a table of parameters.
described_extras <- function(x) {
  extras <- attributes(x)
  if (!inherits(x, "itemGAM")) extras$class <- NULL
  extras <- extras[setdiff(names(extras), c("names", "dim", "dimnames", "row.names", "levels"))]
  if (length(extras)) described(extras)
}

with_shown_labels <- function(figure, labels) {
  shown <- function(text) {
    for (name in names(labels)) {
      literal <- gsub("\\", "\\\\", labels[[name]], fixed = TRUE)
      text[] <- gsub(paste0(name, "(?![[:alnum:]])"), literal, text, perl = TRUE)
    }
    text
  }
  parts <- intersect(c("condlevels", "legend", "main", "x.limits", "y.limits"), names(figure))
  figure[parts] <- rapply(unclass(figure)[parts], shown, "character", how = "replace")
  figure
}

# What lattice draws, a row a point.
plotted_points <- function(figure) {
  common <- figure$panel.args.common
  panels <- expand.grid(unname(figure$condlevels), stringsAsFactors = FALSE)
  do.call(rbind, lapply(seq_along(figure$panel.args), function(i) {
    own <- figure$panel.args[[i]]
    part <- function(name) if (is.null(own[[name]])) common[[name]][own$subscripts] else own[[name]]
    if (length(part("x")) == 0) return(NULL)
    or_missing <- function(name, missing) if (length(part(name))) as.vector(part(name)) else missing
    data.frame(
      panel = paste(panels[i, ], collapse = ", "), curve = as.character(or_missing("groups", NA)),
      x = as.vector(part("x")), y = or_missing("y", NA_real_), z = or_missing("z", NA_real_)
    )
  }))
}
