# How far one focal group's expected scores lie from the reference's, on a serialised
# multipleGroup() fit: a row for each item, or with `form` one for the total of those items, as item 0.

# Over both groups' distributions of ability.
model_differences <- function(mirt, focal, form, pair, by_people) {
  mod <- unserialize(mirt)
  columns <- c("signed_difference", "unsigned_difference")
  if (by_people) {
    items <- seq_len(mod@Data$nitems)
    sizes <- score_differences(mod, focal, if (is.null(form)) items else list(form), TRUE)
    return(data.frame(item = if (is.null(form)) items else 0, setNames(sizes, columns)))
  }
  pair <- two_groups(mod, pair)
  found <- mirt::DRF(pair, DIF = is.null(form), theta_lim = pair@Options$theta_lim)
  difference_table(pair, form, found[if (is.null(form)) c("sDIF", "uDIF") else c("sDRF", "uDRF")], columns)
}

# mirt::DRF()'s signed and unsigned difference for the total of each of `sets`, without its second
# fit. DRF() counts a person once for each answer; `by_people` counts everyone once.
score_differences <- function(mod, focal, sets, by_people) {
  theta <- mod@Model$Theta
  mass <- function(g) if (by_people) people_mass(mod, g) else mod@Internals$thetaPosterior[[g]]$posterior
  weight <- proportions(mass(1) + mass(focal))
  score <- function(j, g) mirt::expected.item(mirt::extract.item(mod, j, group = g), theta)
  each(sets, function(items) {
    difference <- Reduce(`+`, lapply(items, function(j) score(j, focal) - score(j, 1)))
    data.frame(signed = sum(difference * weight), unsigned = sum(abs(difference) * weight))
  })
}

# The sum of a group's people's posteriors, at the nodes.
people_mass <- function(mod, group) {
  trace <- function(j) mirt::probtrace(mirt::extract.item(mod, j, group = group), mod@Model$Theta)
  traces <- do.call(cbind, lapply(seq_len(mod@Data$nitems), trace))
  counts <- mod@Data$Freq[[group]]
  log_lik <- tcrossprod(log(pmax(traces, 1e-50)), mod@Data$tabdatalong[counts > 0, , drop = FALSE])
  joint <- exp(log_lik) * as.vector(mod@Internals$Prior[[group]])
  as.vector(joint %*% (counts[counts > 0] / colSums(joint)))
}

# Over the focal group's scores, `theta`.
sample_differences <- function(mirt, focal, form, pair, theta) {
  pair <- two_groups(unserialize(mirt), pair)
  items <- which(is.null(form) | attr(pair, "items") %in% form)
  found <- mirt::empirical_ES(pair, theta, items, theta_lim = pair@Options$theta_lim, DIF = is.null(form))
  if (!is.null(form)) found <- as.list(setNames(found$Value, found[["Effect Size"]]))
  sizes <- found[if (is.null(form)) c("SIDS", "UIDS", "ESSD") else c("STDS", "UETSDS", "ETSSD")]
  columns <- c("signed_in_sample", "unsigned_in_sample", "standardized_difference")
  difference_table(pair, form, sizes, columns)
}

difference_table <- function(pair, form, sizes, columns) {
  data.frame(item = if (is.null(form)) attr(pair, "items") else 0, setNames(as.list(sizes), columns))
}

# `pair` is NULL where the fit has only the two groups.
two_groups <- function(mod, pair) {
  if (is.null(pair)) return(structure(all_fixed(mod), items = seq_len(mod@Data$nitems)))
  structure(held_fit(pair$call), items = pair$items)
}
