"""Matrices, graphs and labels become one checked, canonical form, once."""
