"""One dataclass a method: its options, and how it drives the kernels."""
