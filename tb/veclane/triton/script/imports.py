"""Making ``import triton`` give this package, to all code but PyTorch's.

PyTorch's compiler takes any ``triton`` that it can import for the real one, and then fails. So
nothing by that name goes into `sys.modules`: the two functions that import are wrapped instead.
"""

import builtins
import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any
from unittest.mock import patch

from ..runtime.failures import PACKAGE
from .pytorch import devices_on_cpu, is_library


def _own_name(name: str) -> str:
    """Each vendor's part of ``tl.extra`` is the same one here, and so is each ``libdevice``."""
    if name.endswith(".libdevice"):
        return f"{PACKAGE}.language.math"
    return "veclane." + re.sub(r"\.extra\.(ascend|cuda|hip)\b", ".extra.cann", name)


@contextmanager
def standing_in() -> Iterator[None]:
    real_import, real_import_module = builtins.__import__, importlib.import_module
    cleanup = ExitStack()
    torch_npu = ModuleType("torch_npu")

    def prepare_torch() -> None:
        # PyTorch's C code imports it again while it loads.
        torch = real_import_module("torch")
        if not hasattr(torch_npu, "npu") and not getattr(torch.__spec__, "_initializing", False):
            vars(torch_npu).update(npu=ModuleType("torch.npu"))
            cleanup.enter_context(devices_on_cpu(torch, torch_npu.npu))

    def stand_in(name: str) -> tuple[ModuleType, ModuleType] | None:
        """The module of that name, and the top one of its package."""
        top = name.partition(".")[0]
        if top not in ("triton", "torch", "torch_npu") or is_library(sys._getframe(2)):
            return None
        if top == "triton":
            module = real_import_module(_own_name(name))
            return module, sys.modules[PACKAGE]
        prepare_torch()
        return (torch_npu, torch_npu) if top == "torch_npu" else None

    def import_statement(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if not level and (found := stand_in(name)):
            return found[0 if fromlist else 1]
        return real_import(name, globals, locals, fromlist, level)

    def import_module(name: str, package: str | None = None) -> ModuleType:
        return found[0] if (found := stand_in(name)) else real_import_module(name, package)

    with (
        cleanup,
        patch.object(builtins, "__import__", import_statement),
        patch.object(importlib, "import_module", import_module),
    ):
        yield
