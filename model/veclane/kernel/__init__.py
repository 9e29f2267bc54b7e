"""Describe work for the lane: tensors, and the commands that act on them.

The manual describes `Kernel`, `CmpMode` and `RepeatParams`. The other names are for the rest of
veclane, which calls `lower` and then works on a `Program`.
"""

from veclane.isa.command import CmpMode

from .compare import RepeatParams
from .dlpack import from_dlpack
from .file import is_kernel_file
from .kernel import Kernel
from .loader import read_kernel
from .lowering import lift, lower, read_tensor, replace_commands
from .sparse import skip_gm, sparse_table
from .tensor import GmTensor, UbTensor

__all__ = [
    "CmpMode",
    "GmTensor",
    "Kernel",
    "RepeatParams",
    "UbTensor",
    "from_dlpack",
    "is_kernel_file",
    "lift",
    "lower",
    "read_kernel",
    "read_tensor",
    "replace_commands",
    "skip_gm",
    "sparse_table",
]
