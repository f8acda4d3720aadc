# The counterpart of support.py.
short <- list(BURNIN = 30, SEMCYCLES = 4, NCYCLES = 4, MHRM_SE_draws = 20, RANDSTART = 10)
few <- list(NCYCLES = 6)

data(data.fims.Aus.Jpn.scored, package = "TAM", envir = environment())
fims <- data.fims.Aus.Jpn.scored[seq(1, nrow(data.fims.Aus.Jpn.scored), by = 12), ]
maths <- as.matrix(fims[grep("M1", names(fims))[1:8]])
rows <- seq_len(nrow(fims)) - 1
pupils <- data.frame(
  country = c("Australia", "Japan")[fims$country], sex = c("boy", "girl")[fims$SEX],
  school = paste0("s", rows %% 12), wave = paste0("w", rows %% 3), age = rows %% 7 / 4
)

numbers <- function(x) {
  if (inherits(x, "trellis")) {
    axis <- function(name) lapply(x$panel.args, function(p) if (is.null(p[[name]])) x$panel.args.common[[name]][p$subscripts] else p[[name]])
    return(numbers(lapply(c("x", "y", "z"), axis)))
  }
  if (isS4(x)) return(if (.hasSlot(x, "Fit")) c(logLik(x), mod2values(x)$value))
  if (is.list(x)) return(unlist(lapply(unname(unclass(x)), numbers)))
  if (is.numeric(x) || is.logical(x)) as.double(x)
}
