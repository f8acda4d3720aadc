"""Simulation studies: replications, and the power and recovery studies built on them."""
