"""NumPy's indexing, selection and arithmetic on GM tensors of any size, tiled through UB."""

from .aggregation import aggregate
from .indexing import index_copy, put_along_axis, take, take_along_axis
from .packing import compress
from .pointwise import cast, compare, elementwise, where

__all__ = [
    "aggregate",
    "cast",
    "compare",
    "compress",
    "elementwise",
    "index_copy",
    "put_along_axis",
    "take",
    "take_along_axis",
    "where",
]
