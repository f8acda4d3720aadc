"""Checking results against published tables, and the checks behind `pyirt-bridge validate`."""
