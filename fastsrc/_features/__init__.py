"""Every description of a vertex that needs no label."""
