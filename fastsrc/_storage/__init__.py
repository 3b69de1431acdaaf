"""A model as a file, and back."""
