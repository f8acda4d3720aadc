"""From the draws to tables."""
