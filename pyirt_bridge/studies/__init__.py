"""Whatever joins several fits."""
