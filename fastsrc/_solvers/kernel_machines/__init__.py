"""Kernel functions, and the solves of the SVM, the LS-SVM and the linear discriminant."""
