"""The inner loops of the kernel machines."""
