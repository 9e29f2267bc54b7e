"""A decoded job, and the streams between the parts of the vector unit.

The unit works in *steps*. A step takes one word of each source: ``Config.width`` bytes, or at
most a block of them if the job is *narrow*.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.command import Form
from veclane.isa.config import Config
from veclane.isa.ops import Opcode
from veclane.isa.types import BLOCK_BYTES, MASK_BITS

from ..buffer import address_bits
from ..jobs import count_bits, vector_job
from ..lib.logic import SIZES, choose, ones_below
from ..traits import traits_of

#: A repeat form may read the same blocks again and again, 255 repeats of 256 bytes in all.
_REPEAT_EXTENT_BITS = 16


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
            "extent": max(address_bits(config), _REPEAT_EXTENT_BITS),
            "repeats": 1,
            # The result is packed, and has a count.
            "compresses": 1,
            "uses_aux": 1,
            "aux_is_bits": 1,
            # A mask with no excess is walked as one long row.
            "one_row": 1,
            "row_elements": count_bits(config),
            # The mask register takes these bits, and ones in whole bytes and in part of the next.
            "loads_mask": 1,
            "mask_bits": MASK_BITS,
            "mask_bytes": MASK_BITS // 8,
            "mask_part": 8,
        }
    )


def decode(m: Module, job: Any) -> dict[str, Any]:
    """The fields of the plan for ``job``."""
    traits = traits_of(m, job.opcode, job.form)
    size = Value.cast(job.dtype)[:2]
    one_row = ~traits.takes_mask | (job.pitch == job.count)
    counts_mask = traits.repeats & (job.form == Form.MASK_COUNT)
    last = job.elements - 1
    return {
        "job": job,
        "size": size,
        "empty": job.elements == 0,
        "narrow": traits.uses_count | (traits.repeats & (job.block_stride != 1)),
        "extent": choose(size, [Cat(Const(-1, s), last) if s else last for s in SIZES]),
        "repeats": traits.repeats,
        "compresses": traits.uses_count,
        "uses_aux": traits.uses_aux,
        "aux_is_bits": ~traits.takes_mask,
        "one_row": one_row,
        "row_elements": Mux(one_row, job.elements, job.count),
        "loads_mask": (job.opcode == Opcode.SET_MASK)
        | (traits.repeats & (job.form != Form.MASK_REGISTER)),
        "mask_bits": Mux(counts_mask, 0, job.mask),
        "mask_bytes": Mux(counts_mask, ones_below(job.mask[3:], MASK_BITS // 8), 0),
        "mask_part": Mux(counts_mask, ones_below(job.mask[:3], 8), 0),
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
    """A part of the vector unit, with a `issue_port` beside its own ``ports``."""

    issue: Any

    def __init__(self, config: Config, **ports: wiring.Member) -> None:
        self._config = config
        super().__init__({"issue": In(issue_port(config)), **ports})


def step_layout(config: Config) -> data.StructLayout:
    """The operands of a step. ``chosen`` and ``inside`` have a bit for each byte."""
    return data.StructLayout(
        {
            "src0": 8 * config.width,
            "src1": 8 * config.width,
            # The element's packed bit is 1, or its mask is zero.
            "chosen": config.width,
            # The byte belongs to this step and to the tensor. Any other may be garbage.
            "inside": config.width,
            "last": 1,
        }
    )


class Target(enum.Enum, shape=2):
    """Where a result goes."""

    FRONT = 0
    """The next word of ``dst``, from its start upwards."""
    BACK = 1
    """The next word of ``dst``, from its end downwards."""
    COUNT = 2
    """The count of ``compress``."""


def result_layout(config: Config) -> data.StructLayout:
    """A word to write, from byte 0 up to byte ``top``. ``last`` ends the job."""
    top = exact_log2(config.width)
    return data.StructLayout({"data": 8 * config.width, "top": top, "target": Target, "last": 1})


def register(shape: Any, name: str) -> Any:
    """A register that is always loaded before it is used, and so needs no reset."""
    return Signal(shape, name=name, reset_less=True)
