"""Constrained-random kernels, for the regression and for the unit benches."""

from .kernels import OPS, random_kernel
from .rng import DATA_TYPES, INDEX_TYPES, Rng, special_values

__all__ = ["DATA_TYPES", "INDEX_TYPES", "OPS", "Rng", "random_kernel", "special_values"]
