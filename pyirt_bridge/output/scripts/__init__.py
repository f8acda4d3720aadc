"""R scripts that repeat an analysis."""
