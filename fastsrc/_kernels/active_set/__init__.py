"""Codes that grow an atom at a time: the l1 homotopy and matching pursuit."""
