"""Run screening, l1 or OMP over chunks of queries."""
