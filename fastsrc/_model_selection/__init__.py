"""Methods that weigh other methods by leave-one-out."""
