# How well a serialised mirt fit describes its data. `theta` is the group's people by factors.

m2_statistics <- function(mirt, type, level) {
  mod <- unserialize(mirt)
  result <- integrating(mirt::M2, mod, type = type, calcNull = FALSE, CI = level)
  limits <- grep("^RMSEA_", names(result))
  srmsr <- unlist(result[grep("^SRMSR|^G[0-9]", names(result))], use.names = FALSE)
  data.frame(
    m2 = result$M2, df = result$df, p_value = pchisq(result$M2, result$df, lower.tail = FALSE),
    rmsea = result$RMSEA, rmsea_low = result[[limits[1]]], rmsea_high = result[[limits[2]]],
    srmsr = if (length(srmsr)) srmsr else rep(NA, mod@Data$ngroups)
  )
}

# S-X2 needs complete rows, and among them every category of every item.
item_fit <- function(mirt, group, theta, by_answers) {
  mod <- group_model(unserialize(mirt), group)
  complete <- mod@Data$data[complete.cases(mod@Data$data), , drop = FALSE]
  covered <- all(apply(complete, 2, function(x) length(unique(x))) == mod@Data$K)
  s_x2 <- if (covered && ncol(complete) > 3) {
    integrating(mirt::itemfit, mod, "S_X2", na.rm = anyNA(mod@Data$data), p.adjust = "none")
  } else {
    list(S_X2 = NA, df.S_X2 = NA, RMSEA.S_X2 = NA, p.S_X2 = NA)
  }
  # An item that the group never saw comes back as NaN, with a warning that says no more.
  residual <- suppressWarnings(mirt::itemfit(mod, "infit", Theta = theta))
  if (by_answers) residual$z.outfit <- outfit_z(mod, theta, residual$outfit, colSums)
  data.frame(
    s_x2 = s_x2$S_X2, df = s_x2$df.S_X2, p_value = s_x2$p.S_X2, rmsea = s_x2$RMSEA.S_X2,
    n_complete = nrow(complete), mean_squares(residual)
  )
}

person_fit <- function(mirt, group, theta, by_answers) {
  mod <- group_model(unserialize(mirt), group)
  result <- mirt::personfit(mod, Theta = theta)
  if (by_answers) {
    gaps <- !complete.cases(mod@Data$data)
    result$z.outfit[gaps] <- outfit_z(mod, theta, result$outfit, rowSums)[gaps]
  }
  data.frame(mean_squares(result), zh = result$Zh)
}

# The cube-root transformation, with mirt's limits on its parts. With missing answers,
# mirt divides a person's variance by all the items, and an item's by other items' counts.
outfit_z <- function(mod, theta, outfit, sums) {
  finite <- range(theta[is.finite(theta)])
  theta <- pmin(pmax(theta, finite[1] - 0.1), finite[2] + 0.1)
  kurtosis <- sapply(seq_len(mod@Data$nitems), function(j) {
    p <- mirt::probtrace(mirt::extract.item(mod, j), theta)
    deviation <- col(p) - rowSums(col(p) * p)
    rowSums(deviation^4 * p) / pmax(rowSums(deviation^2 * p), sqrt(1e-5))^2
  })
  answered <- !is.na(mod@Data$data)
  n <- sums(answered)
  q <- pmin(sqrt(abs(sums(kurtosis * answered) / n^2 - 1 / n)), 1.4142)
  (outfit^(1 / 3) - 1) * 3 / q + q / 3
}

mean_squares <- function(result) {
  data.frame(
    infit = result$infit, infit_z = result$z.infit, outfit = result$outfit, outfit_z = result$z.outfit
  )
}

q3_matrix <- function(mirt, group, theta) {
  mod <- group_model(unserialize(mirt), group)
  # cor() warns about a pair with too few common answers, which comes back as NA.
  suppressWarnings(mirt::residuals(mod, type = "Q3", Theta = theta, verbose = FALSE))
}
