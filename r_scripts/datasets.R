# Example data from installed packages, as a data frame. `part` picks an element of a list.
package_data <- function(name, package, part = NULL) {
  if (!nzchar(system.file(package = package))) loadNamespace(package)
  found <- new.env()
  utils::data(list = name, package = package, envir = found)
  as.data.frame(if (is.null(part)) found[[name]] else found[[name]][[part]])
}
