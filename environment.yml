# What a user needs. Tests and benchmarks add environment-dev.yml.
name: pyirt-bridge
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - r-base=4.5
  # pip builds rpy2, and links it to these.
  - zlib
  - liblzma-devel
  - r-mirt=1.46.1
  - r-loo=2.9
  - r-posterior
  - cmdstan=2.39
  # Example data: FIMS and fraction subtraction.
  - r-tam
  - r-cdm
  # The verbal-aggression data, which `pyirt-bridge validate` reads.
  - r-lme4
  # The five-scale questionnaire.
  - r-psych
