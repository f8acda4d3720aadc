# What only tests and benchmarks need, on top of environment.yml.
channels:
  - conda-forge
dependencies:
  - r-rstan=2.32.7
  - r-bh
  - r-rcppeigen
  - r-jsonlite
