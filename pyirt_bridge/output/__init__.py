"""Figures, reports and R scripts."""
