"""The Python that prepares arrays for the kernels and drives them."""
