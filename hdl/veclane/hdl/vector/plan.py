"""A decoded job, and the streams between the parts of the vector unit.

The unit works in *steps*. A step takes one word of each source: ``Config.width`` bytes, or at
most a block of them if the job is *narrow*.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.command import Form
from veclane.isa.config import Config
from veclane.isa.ops import Opcode
from veclane.isa.types import BLOCK_BYTES

from ..jobs import count_bits, extent_bits, vector_job
from ..lib.logic import SIZES, choose, ones_below
from ..lib.streams import Stream
from ..traits import traits_of

#: The ``aux_size`` of packed bits. That of a mask is at most 2.
PACKED_BITS = 3


def narrow_bytes(config: Config) -> int:
    """Bytes in a step of a narrow job. Any multiple of this is an address that the ports take."""
    return min(config.width, BLOCK_BYTES)


def plan_layout(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "job": vector_job(config),
            "size": 2,
            "empty": 1,
            "narrow": 1,
            # Index of the last byte that the steps take from a source.
            "extent": extent_bits(config),
            # Index of the result's last byte in its word.
            "top": exact_log2(config.width),
            # Each source is a tensor, which is read from the buffer.
            "reads_src0": 1,
            "reads_src1": 1,
            "repeats": 1,
            # The result is packed, and has a count.
            "compresses": 1,
            "uses_aux": 1,
            "aux_size": 2,
            # A mask with no excess is walked as one long row.
            "one_row": 1,
            "row_last": count_bits(config),
            # The mask register takes `job.mask`, which may be a count of ones.
            "loads_mask": 1,
            "counts_mask": 1,
            # The job may enter its datapath while the one before it is still there.
            "follows": 1,
        }
    )


def decode(m: Module, config: Config, job: Any) -> dict[str, Any]:
    """The fields of the plan that depend only on ``job``."""
    traits = traits_of(m, job.opcode, job.form)
    size = Value.cast(job.dtype)[:2]
    one_row = ~traits.takes_mask | (job.pitch == job.count)
    extent = job.extent | ones_below(size, SIZES[-1])
    top = Mux(traits.gives_bits, job.last >> 3, extent)
    if config.arithmetic:
        top = Mux(traits.converts, ~(~job.last << job.result_dtype[:2]), top)
    return {
        "job": job,
        "size": size,
        "empty": job.is_empty,
        "narrow": traits.uses_count | (traits.repeats & (job.block_stride != 1)),
        "extent": extent,
        "top": top,
        "reads_src0": traits.uses_src0 & ~job.src0_is_scalar,
        "reads_src1": traits.uses_src1 & ~job.src1_is_scalar,
        "repeats": traits.repeats,
        "compresses": traits.uses_count,
        "uses_aux": traits.uses_aux,
        "aux_size": Mux(traits.takes_mask, job.aux_size, PACKED_BITS),
        "one_row": one_row,
        "row_last": Mux(one_row, job.last, job.count - 1),
        "loads_mask": (job.opcode == Opcode.SET_MASK)
        | (traits.repeats & (job.form != Form.MASK_REGISTER)),
        "counts_mask": traits.repeats & (job.form == Form.MASK_COUNT),
    }


def by_step(config: Config, plan: Any, value: Any) -> Any:
    """``value(n)``, where n is the number of bytes in a step of ``plan``."""
    narrow, wide = narrow_bytes(config), config.width
    return (
        Value.cast(value(wide)) if narrow == wide else Mux(plan.narrow, value(narrow), value(wide))
    )


def step_elements(config: Config, plan: Any) -> Value:
    """Elements in a step of ``plan``."""
    return by_step(config, plan, lambda step: choose(plan.size, [step >> s for s in SIZES]))


def issue_port(config: Config) -> wiring.Signature:
    """``upcoming`` becomes ``plan`` at the end of a cycle in which ``start`` is high."""
    layout = plan_layout(config)
    return wiring.Signature({"start": Out(1), "upcoming": Out(layout), "plan": Out(layout)})


class VectorBlock(wiring.Component):
    """A part of the vector unit, with the `issue_port` of its phase beside its own ``ports``."""

    issue: Any

    def __init__(self, config: Config, **ports: wiring.Member) -> None:
        self._config = config
        super().__init__({"issue": In(issue_port(config)), **ports})


def step_layout(config: Config) -> data.StructLayout:
    """The operands of a step. Each field but ``last`` has a byte or a bit for each byte."""
    return data.StructLayout(
        {
            "src0": 8 * config.width,
            "src1": 8 * config.width,
            # The element's packed bit is 1, or its mask is zero.
            "chosen": config.width,
            # The byte belongs to this step and to the tensor. Any other may be garbage, but on a
            # lane with arithmetic it is 0.
            "in_tensor": config.width,
            # The mask register allows it too. This comes late in the cycle.
            "inside": config.width,
            "last": 1,
        }
    )


class Target(enum.Enum, shape=2):
    """Where a result goes."""

    NEXT = 0
    """The next word of ``dst``. The last is cut off where ``dst`` ends."""
    FRONT = 1
    """The next narrow word of ``dst``, from its start upwards."""
    BACK = 2
    """The next narrow word of ``dst``, from its end downwards."""
    COUNT = 3
    """The count of ``compress``."""


def result_layout(config: Config) -> data.StructLayout:
    """A word to write. ``last`` ends the job. Unless it is the `NEXT`, it ends at byte ``top``."""
    top = exact_log2(config.width)
    return data.StructLayout({"data": 8 * config.width, "top": top, "target": Target, "last": 1})


def datapath_ports(config: Config) -> dict[str, wiring.Member]:
    steps, results = step_layout(config), result_layout(config)
    return {"i": In(stream.Signature(steps)), "o": Out(stream.Signature(results))}


class Datapath(VectorBlock):
    """Turns the steps of an op into its results.

    It is offered a step only while ``i.ready`` and ``o.ready`` are high. ``issue.plan`` is that
    step's: the next job may start while earlier steps are inside, which carry what they need.
    """

    #: Whether ``o.p.data`` is 0 while another op executes, which saves the unit a gate on each bit.
    CLEARS_DATA = False

    i: Stream
    o: Stream

    def __init__(self, config: Config, **ports: wiring.Member) -> None:
        super().__init__(config, **datapath_ports(config), **ports)


def register(shape: Any, name: str) -> Any:
    """A register that is always loaded before it is used, and so needs no reset."""
    return Signal(shape, name=name, reset_less=True)
