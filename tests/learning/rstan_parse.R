# Prints rstan's Stan version, then whether it can translate each file.
cat(rstan::stan_version(), "\n")
for (file in commandArgs(trailingOnly = TRUE)) cat(rstan::stanc(file)$status, "\n")
