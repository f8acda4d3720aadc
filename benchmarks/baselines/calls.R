# Times the plain mirt calls that do the work of a fit's methods. Prints a name and seconds a line.
# Usage: Rscript calls.R FILE, where FILE holds a serialised fit whose last three items are free.
suppressMessages(library(mirt))
file <- commandArgs(trailingOnly = TRUE)[1]
mod <- unserialize(readBin(file, "raw", file.size(file)))
group <- extract.mirt(mod, "group")
theta <- matrix(seq(-6, 6, 0.1))

calls <- expression(
  m2 = M2(mod, calcNull = FALSE),
  curves = for (g in 1:2) list(expected.test(mod, theta, g), testinfo(mod, theta, group = g)),
  scores = fscores(mod, full.scores.SE = TRUE),
  "scores(MAP)" = fscores(mod, "MAP", full.scores.SE = TRUE),
  "scores(WLE)" = fscores(mod, "WLE", full.scores.SE = TRUE),
  "scores(ML)" = fscores(mod, "ML", full.scores.SE = TRUE),
  sum_scores = fscores(mod, "EAPsum", full.scores = FALSE),
  plausible_values = fscores(mod, plausible.draws = 5),
  reliability = by(fscores(mod, full.scores.SE = TRUE), group, function(x) empirical_rxx(as.matrix(x))),
  item_fit = itemfit(mod, c("S_X2", "infit")),
  person_fit = personfit(mod),
  local_dependence = capture.output(residuals(mod, type = "Q3")),
  effect_sizes = list(DRF(mod, DIF = TRUE), empirical_ES(mod)),
  "dif(wald)" = DIF(mod, c("a1", "d"), items2test = extract.mirt(mod, "nitems") - 2:0, Wald = TRUE, verbose = FALSE)
)
invisible(fscores(mod))
for (name in names(calls)) cat(name, system.time(eval(calls[[name]]))[["elapsed"]], "\n")
