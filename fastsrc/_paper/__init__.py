"""The experiments of "Sparse Representation Classification via Screening for Graphs"."""
