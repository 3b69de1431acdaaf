"""Numba kernels, a stage a file. Checked arrays go in; arrays and status codes come out."""
