"""NumPy's indexing, comparison and selection on GM tensors of any size, tiled through UB."""

from .along_axis import put_along_axis, take_along_axis
from .elementwise import compare, where
from .slices import index_copy, take

__all__ = ["compare", "index_copy", "put_along_axis", "take", "take_along_axis", "where"]
