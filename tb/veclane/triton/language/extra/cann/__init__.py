"""What Triton for Ascend adds."""

from ... import math as libdevice
from . import extension

__all__ = ["extension", "libdevice"]
