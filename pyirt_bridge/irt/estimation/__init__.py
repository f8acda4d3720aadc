"""From a model to its estimates."""
