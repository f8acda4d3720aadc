# Samples a program with rstan. Arguments: program, a file that defines `data` and `inits`, and
# the variables to write, as iterations x chains x values, beside that file.
arguments <- commandArgs(trailingOnly = TRUE)
source(arguments[2])
# conda-forge's rstan does not find the TBB headers by itself.
Sys.setenv(TBB_INC = file.path(R.home(), "..", "..", "include"))
fit <- rstan::stan(
  arguments[1], data = data, init = list(inits, inits), chains = 2, warmup = 400, iter = 1400,
  seed = 1, refresh = 0, control = list(adapt_delta = 0.9)
)
for (name in arguments[-(1:2)]) writeBin(c(as.array(fit, pars = name)), paste0(arguments[2], name))
