"""Readers of graph and label files. Each names the file and line of what it cannot read."""
