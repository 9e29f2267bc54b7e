"""Checking the arithmetic blocks by themselves, on far more operands than kernels could reach."""
