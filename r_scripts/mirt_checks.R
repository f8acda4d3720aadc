# How well a serialised mirt fit describes its data. `theta` holds the group's scores, in row order.

m2_statistics <- function(mirt, type, level, controls) {
  result <- mirt::M2(
    unserialize(mirt), type = type, calcNull = FALSE, CI = level,
    quadpts = controls$nodes, theta_lim = controls$range
  )
  limits <- grep("^RMSEA_", names(result))
  data.frame(
    m2 = result$M2, df = result$df, p_value = pchisq(result$M2, result$df, lower.tail = FALSE),
    rmsea = result$RMSEA, rmsea_low = result[[limits[1]]], rmsea_high = result[[limits[2]]],
    srmsr = unlist(result[grep("^SRMSR|^G[0-9]", names(result))], use.names = FALSE)
  )
}

# S-X2 needs complete rows, and among them every category of every item.
item_fit <- function(mirt, group, theta, controls) {
  mod <- group_model(unserialize(mirt), group)
  complete <- mod@Data$data[complete.cases(mod@Data$data), , drop = FALSE]
  covered <- all(apply(complete, 2, function(x) length(unique(x))) == mod@Data$K)
  s_x2 <- if (covered && ncol(complete) > 3) {
    mirt::itemfit(
      mod, "S_X2", na.rm = anyNA(mod@Data$data), p.adjust = "none",
      quadpts = controls$nodes, theta_lim = controls$range
    )
  } else {
    list(S_X2 = NA, df.S_X2 = NA, RMSEA.S_X2 = NA, p.S_X2 = NA)
  }
  # An item that the group never saw comes back as NaN, with a warning that says no more.
  residual <- suppressWarnings(mirt::itemfit(mod, "infit", Theta = matrix(theta)))
  data.frame(
    s_x2 = s_x2$S_X2, df = s_x2$df.S_X2, p_value = s_x2$p.S_X2, rmsea = s_x2$RMSEA.S_X2,
    n_complete = nrow(complete), mean_squares(residual)
  )
}

person_fit <- function(mirt, group, theta) {
  result <- mirt::personfit(group_model(unserialize(mirt), group), Theta = matrix(theta))
  data.frame(mean_squares(result), zh = result$Zh)
}

mean_squares <- function(result) {
  data.frame(
    infit = result$infit, infit_z = result$z.infit, outfit = result$outfit, outfit_z = result$z.outfit
  )
}

q3_matrix <- function(mirt, group, theta) {
  mod <- group_model(unserialize(mirt), group)
  # cor() warns about a pair with too few common answers, which comes back as NA.
  suppressWarnings(mirt::residuals(mod, type = "Q3", Theta = matrix(theta), verbose = FALSE))
}
