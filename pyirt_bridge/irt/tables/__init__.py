"""From estimates to tables."""
