"""``tl.extra``: what vendors add to the language."""

from .. import math as libdevice
from . import cann

__all__ = ["cann", "libdevice"]
