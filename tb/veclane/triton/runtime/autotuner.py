"""``@triton.autotune`` and ``@triton.heuristics``, which fill in a kernel's parameters."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from math import inf
from typing import Any

from veclane.kernel import from_dlpack
from veclane.launch import Unsupported

from .arguments import is_array
from .devices import current_device
from .jit import KernelInterface

#: For each parameter, a function of the other arguments.
Computed = Mapping[str, Callable[[dict[str, Any]], Any]]


class Config:
    """One choice of parameters for `autotune`. The lane's own is `veclane.sim.Config`."""

    def __init__(
        self,
        kwargs: Mapping[str, Any],
        num_warps: int = 4,
        num_stages: int = 3,
        num_ctas: int = 1,
        maxnreg: int | None = None,
        pre_hook: Callable[[dict[str, Any]], None] | None = None,
        **hints: Any,
    ) -> None:
        self.kwargs, self.pre_hook, self.maxnreg = dict(kwargs), pre_hook, maxnreg
        self.num_warps, self.num_stages, self.num_ctas = num_warps, num_stages, num_ctas

    def all_kwargs(self) -> dict[str, Any]:
        names = "num_warps", "num_stages", "num_ctas"
        return {name: getattr(self, name) for name in names} | self.kwargs

    def __repr__(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.all_kwargs().items())


class _Wrapper(KernelInterface):
    """The constructors take what Triton's do, because libraries derive from these classes."""

    def __init__(self, fn: Any, arg_names: Sequence[str]) -> None:
        self.fn, self.arg_names = fn, arg_names
        self.base_fn = getattr(fn, "base_fn", fn.fn)

    def _named(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(self.arg_names, args, strict=False)) | kwargs


class Heuristics(_Wrapper):
    def __init__(self, fn: Any, arg_names: Sequence[str], values: Computed) -> None:
        super().__init__(fn, arg_names)
        self.values = values

    def run(self, *args: Any, **kwargs: Any) -> Any:
        for name, compute in self.values.items():
            kwargs[name] = compute(self._named(args, kwargs))
        return self.fn.run(*args, **kwargs)


class Autotuner(_Wrapper):
    """Translates each configuration that fits the lane, and runs the one that looks fastest.

    Only that one runs, so ``restore_value``, the hooks and the options for timing are ignored.
    """

    def __init__(
        self,
        fn: Any,
        arg_names: Sequence[str],
        configs: Sequence[Config],
        key: Sequence[str],
        reset_to_zero: Sequence[str] | None = None,
        restore_value: object = None,
        pre_hook: object = None,
        post_hook: object = None,
        prune_configs_by: Mapping[str, Any] | None = None,
        *timing: Any,
        **named_timing: Any,
    ) -> None:
        super().__init__(fn, arg_names)
        self.configs, self.keys = list(configs or [Config({})]), key
        self.reset_to_zero = reset_to_zero or ()
        self.prune = (prune_configs_by or {}).get("early_config_prune")
        self.cache: dict[Hashable, Config] = {}
        self.best_config: Config | None = None
        self.nargs: dict[str, Any] = {}

    def run(self, *args: Any, **kwargs: Any) -> Any:
        named, config = self._named(args, kwargs), self.configs[0]
        if len(self.configs) > 1:
            lane = current_device()
            types = [str(each.dtype) for each in named.values() if is_array(each)]
            key = lane.config, lane.memory, *(repr(named.get(name)) for name in self.keys), *types
            if key not in self.cache:
                self.cache[key] = self._fastest(args, kwargs)
                for name in self.reset_to_zero:
                    from_dlpack(named[name])[...] = 0
            config = self.cache[key]
        self.best_config = config
        if config.pre_hook:
            config.pre_hook(named | config.all_kwargs())
        return self.fn.run(*args, **self._with(config, kwargs))

    def _with(self, config: Config, kwargs: dict[str, Any]) -> dict[str, Any]:
        if both := sorted(kwargs.keys() & config.kwargs.keys()):
            raise ValueError(f"autotune chooses {', '.join(both)}, so the launch must not give it")
        return config.all_kwargs() | kwargs

    def prune_configs(self, kwargs: dict[str, Any]) -> list[Config]:
        configs = self.prune(self.configs, self.nargs, **kwargs) if self.prune else self.configs
        # Configurations that differ only in a GPU's options are the same to the lane.
        distinct: dict[str, Config] = {}
        for config in configs:
            distinct.setdefault(repr(config.kwargs), config)
        return list(distinct.values())

    def _bench(self, *args: Any, config: Config, **kwargs: Any) -> list[float]:
        """Triton's gives three quantiles of a time."""
        try:
            estimate = self.fn.run(*args, **self._with(config, kwargs) | {"warmup": True}).estimate
        except Unsupported:
            estimate = inf  # If it is chosen all the same, its launch gives the reason.
        return [estimate] * 3

    def _fastest(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Config:
        self.nargs = self._named(args, {})
        configs = self.prune_configs(kwargs)
        return min(configs, key=lambda config: self._bench(*args, config=config, **kwargs))


def autotune(
    configs: Sequence[Config], key: Sequence[str], prune_configs_by: Any = None, **options: Any
) -> Callable[[Any], Autotuner]:
    options["prune_configs_by"] = prune_configs_by
    return lambda fn: Autotuner(fn, fn.arg_names, configs, key, **options)


def heuristics(values: Computed) -> Callable[[Any], Heuristics]:
    return lambda fn: Heuristics(fn, fn.arg_names, values)
