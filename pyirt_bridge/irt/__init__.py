"""Item response models, fitted by mirt."""
