"""Responses on their way in: reading, checking, coding, and example data."""
