"""``tl.extra``: what vendors add to the language."""

from .. import math as libdevice
from . import cann

ascend = cuda = hip = cann

__all__ = ["ascend", "cann", "cuda", "hip", "libdevice"]
