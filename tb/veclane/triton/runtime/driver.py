"""What scripts ask Triton's driver: which device to put tensors on, and how many cores it has."""

import importlib
from types import SimpleNamespace
from typing import Any


def _device_properties(device: object = 0) -> dict[str, int]:
    return {"num_vectorcore": 1, "num_aicore": 1, "multiprocessor_count": 1}


def _torch_device() -> Any:
    return importlib.import_module("torch").device("cpu")


active = SimpleNamespace(
    get_active_torch_device=_torch_device,
    get_current_device=lambda: 0,
    get_current_target=lambda: SimpleNamespace(backend="npu", arch="veclane", warp_size=0),
    utils=SimpleNamespace(get_device_properties=_device_properties),
)
