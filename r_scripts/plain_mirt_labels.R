# Renames a fit's items I1, I2, ... and its groups G1, G2, ...
with_labels <- function(mod, items, groups) {
  old <- c(paste0("I", seq_along(items)), paste0("G", seq_along(groups)))
  rename <- function(text) {
    places <- gregexpr("\\b[IG][0-9]+\\b", text)
    regmatches(text, places) <- lapply(regmatches(text, places), function(words) {
      ifelse(words %in% old, c(items, groups)[match(words, old)], words)
    })
    text
  }
  colnames(mod@Data$data) <- colnames(mod@Data$tabdata) <- names(mod@Data$mins) <- items
  if (mod@Data$ngroups == 1) return(mod)
  levels(mod@Data$group) <- mod@Data$groupNames <- groups
  if (length(mod@Internals$thetaPosterior)) names(mod@Internals$thetaPosterior) <- groups
  mod@Model$invariance <- rename(mod@Model$invariance)
  mod@Data$model$x[, "OptionalGroups"] <- rename(mod@Data$model$x[, "OptionalGroups"])
  if (is.list(mod@Model$model)) {
    # Such as CONSTRAINB[G1,G2]. The other lines name factors.
    kinds <- mod@Model$model$x[, "Type"]
    mod@Model$model$x[, "Type"] <- ifelse(grepl("[", kinds, fixed = TRUE), rename(kinds), kinds)
  }
  mod
}
