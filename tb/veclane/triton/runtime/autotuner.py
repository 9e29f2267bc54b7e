"""``@triton.autotune`` and ``@triton.heuristics``, which fill in a kernel's parameters."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from veclane.kernel import from_dlpack
from veclane.launch import Unsupported

from .arguments import is_array
from .devices import current_device
from .jit import KernelInterface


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


@dataclass(eq=False)
class _Wrapper(KernelInterface):
    fn: Any

    @property
    def arg_names(self) -> list[str]:
        return self.fn.arg_names

    def _named(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(self.arg_names, args, strict=False)) | kwargs


@dataclass(eq=False)
class Heuristics(_Wrapper):
    values: Mapping[str, Callable[[dict[str, Any]], Any]]

    def run(self, *args: Any, **kwargs: Any) -> Any:
        for name, compute in self.values.items():
            kwargs[name] = compute(self._named(args, kwargs))
        return self.fn.run(*args, **kwargs)


@dataclass(eq=False)
class Autotuner(_Wrapper):
    """Translates each configuration that fits the lane, and runs the one that looks fastest."""

    configs: Sequence[Config]
    keys: Sequence[str]
    reset_to_zero: Sequence[str] = ()
    prune: Callable[..., Sequence[Config]] | None = None

    def __post_init__(self) -> None:
        self.cache: dict[Hashable, Config] = {}
        self.best_config: Config | None = None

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

    def _fastest(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Config:
        configs = self.configs
        if self.prune:
            configs = self.prune(configs, self._named(args, {}), **kwargs)
        # Configurations that differ only in a GPU's options are the same to the lane.
        distinct = {repr(config.kwargs): config for config in reversed(configs)}
        estimates, refusal = {}, ValueError("early_config_prune left no configuration")
        for config in sorted(distinct.values(), key=configs.index):
            try:
                options = self._with(config, kwargs) | {"warmup": True}
                estimates[config] = self.fn.run(*args, **options).estimate
            except Unsupported as error:
                refusal = error
        if not estimates:
            raise refusal
        return min(estimates, key=estimates.__getitem__)


def autotune(
    configs: Sequence[Config],
    key: Sequence[str],
    prune_configs_by: Mapping[str, Any] | None = None,
    reset_to_zero: Sequence[str] | None = None,
    *hints: Any,
    **named_hints: Any,
) -> Callable[[Any], Autotuner]:
    """Only one configuration runs, so ``restore_value`` and the options for timing are ignored."""
    return partial(
        Autotuner,
        configs=list(configs) or [Config({})],
        keys=key,
        reset_to_zero=reset_to_zero or (),
        prune=(prune_configs_by or {}).get("early_config_prune"),
    )


def heuristics(
    values: Mapping[str, Callable[[dict[str, Any]], Any]],
) -> Callable[[Any], Heuristics]:
    return partial(Heuristics, values=values)
