"""The rest of Triton's language. A module can import any of it, and a call is refused by name."""

from collections.abc import Callable
from typing import Any

from .core import tensor, unsupported

_REASONS = {
    "the lane has no matrix unit": "dot dot_scaled",
    "the lane has no transcendental functions": "softmax",
    "the lane has no divider": "div_rn",
    "the lane rounds after a multiplication, so write x * y + z": "fma",
    "the lane has no scans": "cumsum cumprod associative_scan",
    "the lane cannot sort": "sort topk bitonic_merge",
    "the lane's atomics are add, min and max": (
        "atomic_and atomic_or atomic_xor atomic_xchg atomic_cas"
    ),
    "the lane's multiplier gives only the low half of a product": (
        "umulhi rand rand4x randint randint4x randn randn4x philox"
    ),
    "use tl.make_block_ptr instead": (
        "make_tensor_descriptor load_tensor_descriptor store_tensor_descriptor"
    ),
    "the lane has no such operation": "inline_asm_elementwise map_elementwise sqrt_rn swizzle2d",
}

FUNCTIONS = {
    name: unsupported(f"tl.{name}", reason)
    for reason, names in _REASONS.items()
    for name in names.split()
}
for _name, _function in FUNCTIONS.items():
    setattr(tensor, _name, _function)


def any_function(module: str) -> Callable[[str], Any]:
    """The ``__getattr__`` of a library whose other functions are all refused."""

    def lookup(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return unsupported(f"{module}.{name}", "the lane has no such operation")

    return lookup
