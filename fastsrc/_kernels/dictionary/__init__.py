"""The atoms as one query sees them: its cosines, their Gram matrix and the class scores."""
