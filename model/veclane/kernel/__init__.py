"""Describe work for the lane: tensors, and the commands that act on them."""

from veclane.isa.command import CmpMode

from .compare import RepeatParams
from .kernel import Kernel

__all__ = ["CmpMode", "Kernel", "RepeatParams"]
