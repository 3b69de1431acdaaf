"""Factorisations, selection and sparse products, which know nothing of graphs."""
