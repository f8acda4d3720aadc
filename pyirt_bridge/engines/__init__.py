"""Where R and Stan run. Only this package imports rpy2 and cmdstanpy."""
