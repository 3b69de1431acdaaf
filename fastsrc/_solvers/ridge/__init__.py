"""Ridge regression with an offset and exact leave-one-out, in its primal or its dual form."""
