"""Bayesian models of learning within a test: LLTM, RWLLTM, OSLM and RWOSLM."""
