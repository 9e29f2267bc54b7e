"""Other libraries' arrays, as NumPy arrays that share their memory."""

import sys
from typing import Any

import numpy as np

from veclane.isa.types import DType


def from_dlpack(given: Any) -> Any:
    """An array for a PyTorch tensor or any other DLPack array, and anything else as it is."""
    if isinstance(given, np.ndarray) or not hasattr(given, "__dlpack__"):
        return given
    kind = f"{type(given).__module__}.{type(given).__name__}"
    # Whoever has a tensor has imported PyTorch.
    torch: Any = sys.modules.get("torch")
    try:
        if torch and isinstance(given, torch.Tensor):
            given = given.detach().resolve_neg()
            # NumPy has no bfloat16 of its own, so that goes as its bits.
            if given.dtype == torch.bfloat16:
                return np.from_dlpack(given.view(torch.int16)).view(DType.BFLOAT16.numpy)
        return np.from_dlpack(given)
    except (BufferError, RuntimeError, ValueError) as error:
        # JAX's bfloat16 arrays, for one, have no other way into NumPy.
        if hasattr(given, "__array__") and not (torch and isinstance(given, torch.Tensor)):
            return np.asarray(given)
        raise TypeError(
            f"the {kind} must be a dense array on the CPU, of a type that the lane has: {error}"
        ) from None


def unwrapped(given: object) -> Any:
    """The NumPy scalar in any library's array of rank 0, and anything else as it is."""
    array = from_dlpack(given)
    return array[()] if isinstance(array, np.ndarray) and array.ndim == 0 else given
