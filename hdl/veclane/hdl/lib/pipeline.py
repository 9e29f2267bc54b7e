"""Pipelines that are written a stage at a time."""

from typing import Any, Self

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data

from .streams import Stream


class StageRegisters:
    """The registers of one stage of a `Pipeline`, as attributes.

    Reading a value that an earlier stage made, or a field of the pipeline's input, carries it
    through the stages between.
    """

    def __init__(self, name: str, earlier: Any, values: dict[str, Any]) -> None:
        self._name = name
        self._earlier = earlier
        self.valid = Signal(name=f"{name}_valid")
        self.loads: list[Any] = []
        for key, value in values.items():
            setattr(self, key, self._register(key, value))

    def __getattr__(self, key: str) -> Any:
        setattr(self, key, carried := self._register(key, getattr(self._earlier, key)))
        return carried

    def _register(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._register(f"{key}{n}", item) for n, item in enumerate(value)]
        register = Signal(value.shape(), name=f"{self._name}_{key}", reset_less=True)
        self.loads.append(register.eq(value))
        return register


class Pipeline:
    """Register stages from stream ``i`` to stream ``o``, which all stall together.

    ::

        with Pipeline(m, self.i, self.o) as pipe:
            first = pipe.stage("squared", square=self.i.p.x * self.i.p.x)
            second = pipe.stage("summed", total=first.square + first.y)
            m.d.comb += self.o.p.eq(second.total)

    A value is an expression or a list of them. The pipeline drives ``i.ready`` and ``o.valid``.
    ``advance`` is high when the stages move: when ``o`` is ready or the last stage is empty.
    ``in_step`` saves a gate by moving only when ``o`` is ready, which must not wait for ``valid``.
    """

    def __init__(self, m: Module, i: Stream, o: Stream, *, in_step: bool = False) -> None:
        self._m, self._i, self._o, self._in_step = m, i, o, in_step
        self._stages: list[StageRegisters] = []
        self.advance = Signal(name="advance")

    def stage(self, name: str, **values: Any) -> Any:
        source = self._i.p if isinstance(self._i.p, data.View) else None
        self._stages.append(
            StageRegisters(name, self._stages[-1] if self._stages else source, values)
        )
        return self._stages[-1]

    def output(self) -> None:
        """Drive each field of ``o`` from the last stage's value of the same name."""
        for name in self._o.p.shape().members:
            value = getattr(self._stages[-1], name)
            self._m.d.comb += self._o.p[name].eq(Cat(value) if isinstance(value, list) else value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        m = self._m
        valid: Value = self._i.valid
        for stage in self._stages:
            with m.If(self.advance):
                m.d.sync += stage.valid.eq(valid)
            with m.If(self.advance & valid):
                m.d.sync += stage.loads
            valid = stage.valid
        m.d.comb += [
            self.advance.eq(self._o.ready if self._in_step else ~valid | self._o.ready),
            self._i.ready.eq(self.advance),
            self._o.valid.eq(valid),
        ]
