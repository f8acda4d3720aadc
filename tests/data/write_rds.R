# Writes the RDS files of test_formats.py into the folder given.
folder <- commandArgs(trailingOnly = TRUE)[1]
scores <- data.frame(
  sex = factor(c("m", "f", NA), levels = c("m", "unused", "f")),
  town = c("Umeå", NA, "Oslo"),
  q1 = c(1L, NA, 0L),
  q2 = c(TRUE, FALSE, NA),
  row.names = c("007", "b", "c")
)
# What the package haven makes of an SPSS column.
scores$q3 <- structure(c(1, 9, 0), na_values = 9, class = "haven_labelled_spss")
scores$track <- structure(c(2, 1, 2), labels = c(arts = 1, science = 2), class = "haven_labelled")
saveRDS(scores, file.path(folder, "frame.rds"), compress = "xz")
saveRDS(cbind(a = 0:1, b = 1:0), file.path(folder, "matrix.rds"))
saveRDS(list(1), file.path(folder, "list.rds"))
