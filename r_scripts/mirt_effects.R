# How far one focal group's expected scores lie from the reference's, on a serialised
# multipleGroup() fit: a row for each item, or one for the whole test as item 0.

# Over both groups' distributions of ability.
model_differences <- function(mirt, focal, by_item, controls) {
  pair <- two_groups(unserialize(mirt), focal, controls)
  found <- mirt::DRF(pair, DIF = by_item, theta_lim = controls$range)
  sizes <- found[if (by_item) c("sDIF", "uDIF") else c("sDRF", "uDRF")]
  difference_table(pair, by_item, sizes, c("signed_difference", "unsigned_difference"))
}

# Over the focal group's scores, `theta`.
sample_differences <- function(mirt, focal, by_item, controls, theta) {
  pair <- two_groups(unserialize(mirt), focal, controls)
  found <- mirt::empirical_ES(pair, matrix(theta), theta_lim = controls$range, DIF = by_item)
  if (!by_item) found <- as.list(setNames(found$Value, found[["Effect Size"]]))
  sizes <- found[if (by_item) c("SIDS", "UIDS", "ESSD") else c("STDS", "UETSDS", "ETSSD")]
  columns <- c("signed_in_sample", "unsigned_in_sample", "standardized_difference")
  difference_table(pair, by_item, sizes, columns)
}

difference_table <- function(pair, by_item, sizes, columns) {
  data.frame(item = if (by_item) attr(pair, "items") else 0, setNames(as.list(sizes), columns))
}

# The reference and one focal group at their estimates: DRF() and empirical_ES() take no more.
# An item whose categories the two do not cover is necessarily equal in them, and is left out.
two_groups <- function(mod, focal, controls) {
  if (mod@Data$ngroups == 2) return(structure(mod, items = seq_len(mod@Data$nitems)))
  names <- mod@Data$groupNames[c(1, focal)]
  rows <- mod@Data$group %in% names
  data <- mod@Data$data[rows, ]
  group <- factor(mod@Data$group[rows], names)
  items <- which(apply(data, 2, function(x) length(unique(na.omit(x)))) == mod@Data$K)
  estimates <- mirt::mod2values(mod)
  estimates <- estimates[estimates$group %in% names & item_numbers(estimates) %in% c(0, items), ]
  build <- function(...) {
    run_mirt(data[, items], group, 1, mod@Model$itemtype[items], ..., quadpts = controls$nodes)
  }
  pars <- build(colnames(data)[items], pars = "values")
  pars$value <- estimates$value
  pars$est <- FALSE
  pars$const <- "none"
  pair <- build(pars = pars, TOL = NaN, technical = list(theta_lim = controls$range))
  structure(pair, items = unname(items))
}
