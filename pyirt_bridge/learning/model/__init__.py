"""From the user's tables to a model: the design, its terms, and the linear predictor."""
