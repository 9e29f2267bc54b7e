"""Constrained-random kernels."""

from .kernels import OPS, random_kernel

__all__ = ["OPS", "random_kernel"]
