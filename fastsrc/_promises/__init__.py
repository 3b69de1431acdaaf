"""Sets, abstention and typicality, from any method's held-out scores."""
