"""The kernels behind `fastsrc.backend`, on plain arrays."""
