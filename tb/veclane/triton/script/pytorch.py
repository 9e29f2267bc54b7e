"""Letting a script put its PyTorch tensors on ``"npu"`` or ``"cuda"``. They stay on the CPU."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

from ..runtime import driver

_DEVICES = "npu", "cuda"
_LIBRARIES = "torch", "torchgen", "functorch", "veclane"
#: The attribute of a tensor that the script takes to be on the device.
_MARK = "_on_veclane"


def is_library(frame: FrameType) -> bool:
    """Whether the code is PyTorch's or veclane's, which must see the machine as it is."""
    # `with device:` puts a mode of PyTorch's between the script and ours.
    if frame.f_back and frame.f_globals.get("__name__") == "torch.utils._device":
        return frame.f_code.co_name != "__torch_function__" or is_library(frame.f_back)
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES


@contextmanager
def devices_on_cpu(torch: Any, npu: ModuleType) -> Iterator[None]:
    """``npu`` is an empty module, which becomes ``torch.npu``."""
    answers = _device_functions(torch)
    vars(npu).update(answers, utils=npu)
    mode = _mode(torch)
    backward = torch.autograd.function.BackwardCFunction.apply

    def backward_in_mode(*args: Any, **kwargs: Any) -> Any:
        """The mode is off while it handles ``backward()``, which calls the script's code."""
        with mode():
            return backward(*args, **kwargs)

    replacements = [
        (torch, "npu", npu),
        (torch.Tensor, "npu", lambda self, *args, **kwargs: self.to("npu")),
        (torch.Tensor, "is_npu", property(lambda self: getattr(self, _MARK, False))),
        (torch.nn.Module, "npu", lambda self, *args, **kwargs: self.to("npu")),
        (torch.autograd.function.BackwardCFunction, "apply", backward_in_mode),
        *((torch.cuda, n, _for_scripts(f, getattr(torch.cuda, n))) for n, f in answers.items()),
    ]
    with ExitStack() as stack:
        for owner, name, value in replacements:
            stack.enter_context(patch.object(owner, name, value, create=True))
        stack.enter_context(mode())
        yield


def _device_functions(torch: Any) -> dict[str, Callable[..., Any]]:
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": driver.active.get_current_device(),
        "get_device_name": "veclane",
        "device": nullcontext(),
        "current_stream": SimpleNamespace(synchronize=lambda: None),
        **dict.fromkeys(("synchronize", "set_device", "empty_cache", "manual_seed_all")),
    }
    functions = {name: lambda *a, answer=answer, **k: answer for name, answer in answers.items()}
    return {**functions, "manual_seed": torch.manual_seed}


def _for_scripts(stand_in: Callable[..., Any], real: Any) -> Any:
    if isinstance(real, type):
        # PyTorch tests for instances of it, so it stays a class.
        methods = {
            name: lambda *args, **kwargs: None for name in ("__init__", "__enter__", "__exit__")
        }
        return type(real.__name__, (real,), methods)
    return lambda *a, **k: (real if is_library(sys._getframe(1)) else stand_in)(*a, **k)


class _Device(str):
    """What a script sees as its device. Many would leave out their kernel if that were a CPU.

    No class can derive from ``torch.device``, so PyTorch's C code reads this as a name: the CPU's.
    """

    type = _DEVICES[0]
    """The one that the script named last."""
    index: Any = 0
    on_cpu: Any

    @property
    def __class__(self) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self.on_cpu.__class__

    def __enter__(self) -> None:
        self.on_cpu.__enter__()

    def __exit__(self, *exception: object) -> None:
        self.on_cpu.__exit__(*exception)

    def __str__(self) -> str:
        return f"{self.type}:0"


def _mode(torch: Any) -> type:
    #: What PyTorch sees in place of the script's device. A plain ``"cpu"`` has no index.
    stand_in = torch.device("cpu", 0)
    shown = _Device(stand_in)
    shown.on_cpu = stand_in
    answers = {"is_cuda": True, "is_cpu": False, "device": shown}
    takes_device = torch.Tensor.to, torch._C._nn._parse_to

    def is_device(given: Any) -> bool:
        if given is shown or (isinstance(given, torch.device) and given == stand_in):
            return True
        if (kind := str(given).partition(":")[0]) in _DEVICES:
            shown.type = kind
        return kind in _DEVICES

    def on_cpu(func: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, bool | None]:
        """The call's result, and whether it was asked for on the device, if the call says."""
        if func in (torch.Tensor.cuda, torch.Tensor.cpu):
            return args[0], func is torch.Tensor.cuda and is_device("cuda")
        places = [*(args if func in takes_device else ()), kwargs.get("device")]
        places = [place for place in places if isinstance(place, str | torch.device)]
        if not any(map(is_device, places)):
            return func(*args, **kwargs), False if places else None
        cpu = stand_in if func is torch._C._nn._parse_to else "cpu"
        if "device" in kwargs:
            return func(*args, **kwargs | {"device": cpu}), True
        return func(*(cpu if each is places[0] else each for each in args), **kwargs), True

    class DevicesOnCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            kwargs, first = kwargs or {}, args[0] if args else None
            is_script = not is_library(sys._getframe(1))
            if func is torch.device:
                if is_device(first or kwargs.get("type")):
                    return shown if is_script else stand_in
                return func(*args, **kwargs)
            operands = first if isinstance(first, list | tuple) else [first]
            if operands and isinstance(operands[0], torch.Tensor):
                was_there = getattr(operands[0], _MARK, False)
            else:
                was_there = torch.get_default_device() == stand_in
            attribute = getattr(getattr(func, "__self__", None), "__name__", None)
            if attribute in answers and was_there and is_script:
                return answers[attribute]
            if attribute == "data" and len(args) == 2:  # How a module moves its parameters.
                setattr(first, _MARK, getattr(args[1], _MARK, False))

            result, is_there = on_cpu(func, args, kwargs)
            if is_there is None:
                is_there = was_there
            elif result is first and is_there != was_there:
                result = result.clone()  # A kernel must not change the copy that stays behind.
            for each in result if isinstance(result, tuple | list) else (result,):
                if is_there and isinstance(each, torch.Tensor):
                    setattr(each, _MARK, True)
            return result

    return DevicesOnCpu
