# The columns of the data frame or matrix in an RDS file, given as the file's bytes.
rds_columns <- function(bytes) {
  path <- tempfile(fileext = ".rds")
  on.exit(unlink(path))
  writeBin(bytes, path)
  table <- readRDS(path)
  if (is.matrix(table)) table <- as.data.frame(table)
  if (!is.data.frame(table)) stop("it holds a ", class(table)[1], ", not a data frame")
  rows <- attr(table, "row.names")
  list(
    names = names(table),
    rows = if (is.character(rows)) rows,
    columns = unname(Map(rds_column, unclass(table), names(table)))
  )
}

# Values, a factor's levels, and the labels and missing values that haven keeps from SPSS or Stata.
rds_column <- function(x, name) {
  if (is.list(x) || NCOL(x) > 1) stop("column ", name, " holds more than one value a row")
  if (inherits(x, "integer64")) stop("column ", name, " is integer64; make it character")
  if (inherits(x, c("Date", "POSIXt"))) x <- format(x)
  if (is.factor(x)) x <- factor(x)
  values <- as.vector(unclass(x))
  if (is.character(values)) values[is.na(values)] <- ""
  about <- function(which) attr(x, which, exact = TRUE)
  list(
    values = values,
    levels = levels(x),
    codes = c(numeric(), unname(about("labels"))),
    labels = as.character(names(about("labels"))),
    missing_from = c(numeric(), about("na_values"), about("na_range")[1]),
    missing_to = c(numeric(), about("na_values"), about("na_range")[2])
  )
}
