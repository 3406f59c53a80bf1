"""Analyses of a stored trend."""
