"""Types of item, and the table of a model's parameters."""
