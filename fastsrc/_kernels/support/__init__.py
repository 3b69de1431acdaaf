"""SIMD registers, and the padded arrays that loops over them need."""
