"""Literal NumPy readings of the definitions. Nothing here imports fastsrc."""
