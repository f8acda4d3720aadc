"""The data and the model, before any fit."""
