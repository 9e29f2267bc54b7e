"""``@triton.jit``, and the launch of a grid."""

import functools
import hashlib
import inspect
import operator
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from types import FunctionType
from typing import Any

import numpy as np

from veclane.isa.types import DType
from veclane.launch import MAX_COMMANDS, CommandStream, Unsupported

from ..language.core import caller, constexpr, is_number, tensor, to_tensor
from ..language.dtypes import dtype
from ..lowering.pointers import start_of
from ..lowering.trace import Trace, is_tracing
from ..schedule import schedule
from ..schedule.steps import Program
from .arguments import Tensors, is_array
from .devices import current_device
from .failures import KERNEL_FILES, failure, is_reported
from .rewrite import rewritten

#: Options of a launch that tune a GPU's or Ascend's compiler, and mean nothing to the lane.
_OPTIONS = re.compile(
    r"num_(warps|stages|ctas)|maxnreg|debug|sanitize_overflow|stream|extern_libs|cluster_dims|kpack"
    r"|waves_per_eu|matrix_instr_nonkdim|\w*multibuffer|unit_flag|sync_solver|\w+_mode"
    r"|(enable|disable|optimize|launch|inject|limit_auto|auto|force_simt|simt|shared_mem)_\w+"
)


class KernelInterface:
    """``kernel[grid](*arguments)`` launches it."""

    def run(self, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        return functools.partial(self.run, grid=grid, warmup=False)

    def warmup(self, *args: Any, grid: Any, **kwargs: Any) -> Any:
        """Translate a launch without running it."""
        return self.run(*args, grid=grid, warmup=True, **kwargs)


@dataclass(frozen=True)
class KernelParam:
    num: int
    name: str
    default: Any
    annotation: Any
    do_not_specialize: bool

    @property
    def is_constexpr(self) -> bool:
        is_text = isinstance(self.annotation, str)
        return self.annotation is constexpr or (is_text and "constexpr" in self.annotation)


@dataclass(frozen=True)
class CompiledKernel:
    """What a launch returns. It can be launched again, with every argument by position."""

    function: "JITFunction"
    estimate: int
    """A rough count of cycles, by which `autotune` chooses."""

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        return self.function[grid]


class JITFunction(KernelInterface):
    """A kernel, or a function that kernels call."""

    def __init__(
        self, fn: Callable[..., Any], do_not_specialize: Sequence[Any] | None = None
    ) -> None:
        if not isinstance(fn, FunctionType) or fn.__name__ == "<lambda>":
            raise TypeError(f"@triton.jit takes a function made with def, not {fn!r}")
        functools.update_wrapper(self, fn)
        self.fn, self.__name__, self.__globals__ = fn, fn.__name__, fn.__globals__
        self.signature = inspect.signature(fn)
        self.arg_names = list(self.signature.parameters)
        listed = set(do_not_specialize or ())
        self.params = [
            KernelParam(n, p.name, p.default, p.annotation, bool(listed & {n, p.name}))
            for n, p in enumerate(self.signature.parameters.values())
        ]
        KERNEL_FILES.add(fn.__code__.co_filename)
        self._body = rewritten(fn)
        self._body.__defaults__, self._body.__kwdefaults__ = fn.__defaults__, fn.__kwdefaults__

    @functools.cached_property
    def src(self) -> str:
        """Its source without the decorators, from which some libraries generate kernels."""
        source = textwrap.dedent(inspect.getsource(self.fn))
        return source[source.index(f"def {self.__name__}") :]

    @property
    def cache_key(self) -> str:
        return hashlib.sha256(self.src.encode()).hexdigest()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not is_tracing():
            raise RuntimeError(f"launch {self.__name__} over a grid: {self.__name__}[grid](...)")
        return self._body(*args, **kwargs)

    def run(self, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> CompiledKernel:
        origin = caller(self.__name__)
        given = self._bound(args, kwargs)
        sizes = _grid_sizes(grid(given | kwargs) if callable(grid) else grid)
        if prod(sizes) > MAX_COMMANDS:
            cause = f"a grid has at most {MAX_COMMANDS:,} programs, and {sizes} has more"
            raise Unsupported.at(origin, cause)

        stream = CommandStream(current_device(), self.__name__)
        arrays = {name: each for name, each in _leaves(given) if is_array(each)}
        tensors = Tensors(stream, arrays, origin)
        values = {p.name: _argument(p, p.name, given[p.name], tensors) for p in self.params}
        trace = Trace(stream, sizes)

        def programs() -> Iterator[Program]:
            for position in np.ndindex(sizes[::-1]):
                with trace.program(position[::-1]) as steps:
                    try:
                        self._body(**values)
                    except Exception as error:
                        if is_reported(error):
                            raise
                        raise failure(error, origin) from error
                yield steps

        compiled = CompiledKernel(self, schedule(programs(), stream))
        if not warmup:
            tensors.write_back(stream.run(), trace.written)
        return compiled

    def _bound(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        own = {
            name: value
            for name, value in kwargs.items()
            if name in self.arg_names or not _OPTIONS.fullmatch(name)
        }
        try:
            bound = self.signature.bind(*args, **own)
        except TypeError as error:
            raise TypeError(f"the launch of {self.__name__}: {error}") from None
        bound.apply_defaults()
        return dict(bound.arguments)

    def __repr__(self) -> str:
        return f"JITFunction({self.fn.__module__}:{self.__name__})"


def jit(fn: Any = None, *, do_not_specialize: Any = None, **hints: Any) -> Any:
    """Make a function a kernel. Its hints for Triton's compiler are accepted, and ignored."""
    decorate = functools.partial(JITFunction, do_not_specialize=do_not_specialize)
    return decorate(fn) if fn else decorate


def _grid_sizes(grid: Any) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, grid))
    except TypeError:
        sizes = ()
    if not 1 <= len(sizes) <= 3 or min(sizes) < 0:
        raise ValueError(f"a grid is a tuple of one to three counts, such as (4,), not {grid!r}")
    return (*sizes, 1, 1)[:3]


def _leaves(given: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in given.items():
        if isinstance(value, tuple):
            yield from _leaves({f"{name}[{n}]": item for n, item in enumerate(value)})
        else:
            yield name, value


def _argument(param: KernelParam, name: str, given: Any, tensors: Tensors) -> Any:
    if isinstance(given, tuple):
        items = (_argument(param, f"{name}[{n}]", x, tensors) for n, x in enumerate(given))
        return getattr(given, "_make", tuple)(items)  # A named tuple keeps its names.
    if is_array(given):
        return tensor(start_of(tensors.arguments[name]), ())
    if isinstance(given, np.generic):
        given = given.item()
    if param.is_constexpr:
        return constexpr(given)
    if is_number(given):
        if isinstance(param.annotation, dtype):
            return to_tensor(given, param.annotation.lane)
        # Unlike a literal, an argument is never a uint32.
        is_wide = isinstance(given, int) and 2**31 <= given < 2**32
        return to_tensor(given, DType.INT64 if is_wide else None)
    if isinstance(given, list):
        raise TypeError(f"{name} is a list: pass a NumPy array or a PyTorch tensor")
    return given
