new <- maths[pupils$country == "Japan", ]
new[seq(1, nrow(new), by = 3), 2] <- NA
old <- mirt(maths[pupils$country != "Japan", 1:7], 1)
updated <- fixedCalib(new, 1, old, technical = few)
fits <- list(
  fixedCalib(new, 1, old, PAU = "NWU", NEMC = "OEM"), fixedCalib(new, 1, old, PAU = "OWU", NEMC = "OEM")
)
tables <- list(coef(updated, simplify = TRUE), fscores(updated), plot(updated, type = "empiricalhist"))
