"""Least squares on the s atoms most similar to a query."""
