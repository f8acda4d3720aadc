"""The two-step study of measurement invariance."""
