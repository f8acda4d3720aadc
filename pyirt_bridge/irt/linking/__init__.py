"""Putting groups on one scale."""
