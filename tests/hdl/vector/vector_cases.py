"""Random vector commands, and what the front end and the buffer show the unit of each."""

from dataclasses import replace

import numpy as np

from veclane.isa.command import CmpMode, Command, Form, Head, Opcode, Source, VectorBody
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, REPEAT_BYTES, DType

MASK_TYPES = [DType.UINT8, DType.INT16, DType.INT32]
REPEAT_TYPES = [dtype for dtype in DType if dtype.itemsize in (2, 4)]
SIDES = [(Source.TENSOR, Source.IMMEDIATE), (Source.IMMEDIATE, Source.TENSOR), (Source.TENSOR,) * 2]


def edge_values(dtype):
    """The bits of values at which an order, a sign or a class of float changes."""
    bits = 8 * dtype.itemsize
    values = [0, 1, *(1 << n for n in range(7, bits - 1, 8)), (1 << bits - 1) - 1]
    if not dtype.is_integer:
        infinity = int(np.array(np.inf, dtype.numpy).view(f"u{dtype.itemsize}"))
        values += [infinity - 1, infinity, infinity]
        values += [infinity | 1 << n for n in range(0, bits - 1, 3)]
        values += [infinity & ~(1 << n) | 1 for n in range(bits - 12, bits - 1)]
    return np.array(values + [v | 1 << bits - 1 for v in values], f"<u{dtype.itemsize}")


class Cases:
    """Makes one command at a time, and writes its operands into ``ub``.

    Each operand has a quarter of the buffer.
    """

    def __init__(self, config, seed):
        self.config = config
        self.rng = np.random.default_rng(seed)
        self.room = min(config.ub_bytes // 4 - 2 * BLOCK_BYTES, max(320, 20 * config.width))
        self.ub = np.frombuffer(self.rng.bytes(config.ub_bytes), np.uint8).copy()

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def length(self, most):
        """From 1 to ``most``, often short, and often a multiple of a step."""
        length = int(self.rng.integers(1, self.choice([min(most, 9), most, most]) + 1))
        return max(1, length - length % self.choice([1, 1, 8, self.config.width]))

    def place(self, quarter, values):
        address = quarter * self.config.ub_bytes // 4 + BLOCK_BYTES * self.choice([0, 1])
        self.ub[address : address + values.nbytes] = values.view(np.uint8)
        return address

    def values(self, dtype, count):
        noise = np.frombuffer(self.rng.bytes(count * dtype.itemsize), f"<u{dtype.itemsize}")
        edges = self.rng.choice(edge_values(dtype), count)
        return np.where(self.rng.random(count) < 0.8, edges, noise)

    def flags(self, count):
        return self.rng.random(count) < self.choice([0, 0.1, 0.5, 0.5, 0.9, 1])

    def head(self, opcode, dtype, count, kinds, *, in_place=False, **fields):
        src0, src1 = (
            self.place(n, self.values(dtype, count))
            if kind is Source.TENSOR
            else int(self.values(dtype, 1)[0])
            for n, kind in enumerate(kinds)
        )
        dst = self.place(3, np.zeros(0, np.uint8))
        if in_place and Source.TENSOR in kinds:
            dst = (src0, src1)[kinds.index(Source.TENSOR)]
        operands = {"src0": src0, "src1": src1, "src0_kind": kinds[0], "src1_kind": kinds[1]}
        return Head(opcode=opcode, dtype=dtype, dst=dst, **operands, **fields)

    def compares(self, dtype=None, mode=None):
        dtype = self.choice(list(DType)) if dtype is None else dtype
        mode = self.choice(list(CmpMode)) if mode is None else mode
        count = self.length(self.room // dtype.itemsize)
        in_place = dtype.itemsize == 1 and self.choice([False, True])
        sides = self.choice(SIDES)
        head = self.head(Opcode.COMPARES, dtype, count, sides, mode=mode, in_place=in_place)
        return Command(head, VectorBody(count=count))

    def mask(self):
        bits = self.flags(MASK_BITS) & np.repeat(self.flags(MASK_BITS // 8), 8)
        low, high = np.packbits(bits, bitorder="little").view("<u8").tolist()
        return {"mask_low": low, "mask_high": high}

    def set_mask(self):
        return Command(Head(opcode=Opcode.SET_MASK), VectorBody(**self.mask()))

    def repeats(self, form=None):
        """A repeat form that stays clear of ``dst``, but may run off the end of the buffer."""
        dtype = self.choice(REPEAT_TYPES)
        form = self.choice(list(Form)[1:]) if form is None else form
        fields = {"mode": self.choice(list(CmpMode)), "form": form}
        count = self.room // dtype.itemsize
        head = self.head(Opcode.COMPARES, dtype, count, self.choice(SIDES), **fields)
        blocks = self.config.ub_bytes // BLOCK_BYTES
        far = [min(stride, 0xFFFF) for stride in (blocks // 4, blocks, 0x8000, 0xFFFF)]
        moved = {
            name: getattr(head, name) + BLOCK_BYTES
            for name in ("src0", "src1")
            if getattr(head, f"{name}_kind") is Source.TENSOR
        }
        if self.choice([False, False, True]):
            moved[self.choice(list(moved))] = (blocks - self.length(16)) * BLOCK_BYTES
        rows = self.length(max(2, min(self.config.width // 8, 20)))
        moved = {name: max(at, rows * 16 + 31 & -32) for name, at in moved.items()}
        body = VectorBody(
            rows=rows,
            block_stride=self.choice([0, 1, 1, 1, 2, 3, self.choice(far)]),
            repeat_stride=self.choice([0, 1, 5, 8, 8, 9, self.choice(far)]),
            **self.mask(),
        )
        if form is Form.MASK_COUNT:
            body = replace(body, mask_low=self.choice([0, 1, 64, 128, *[self.length(128)] * 4]))
        return Command(replace(head, dst=0, **moved), body)

    def select(self):
        dtype, mask_type = self.choice(list(DType)), self.choice(MASK_TYPES)
        most = self.room // max(dtype.itemsize, mask_type.itemsize)
        pitch = self.length(most // self.choice([1, 3, 8]))
        count, rows = self.choice([pitch, *[self.length(pitch)] * 3]), self.length(most // pitch)
        ones = 1 << self.rng.integers(8 * mask_type.itemsize, size=rows * pitch)
        mask = (ones * self.flags(rows * pitch)).astype(f"<u{mask_type.itemsize}")
        fields = {"aux": self.place(2, mask), "aux_dtype": mask_type}
        fields["in_place"] = self.choice([False, True])
        head = self.head(Opcode.SELECT, dtype, rows * count, self.choice(SIDES), **fields)
        return Command(head, VectorBody(count=count, rows=rows, pitch=pitch))

    def _with_bits(self, opcode, sides, room):
        dtype = self.choice(list(DType))
        count = self.length(room // dtype.itemsize)
        aux = self.place(2, np.packbits(self.flags(count), bitorder="little"))
        in_place = self.choice([False, True])
        return self.head(opcode, dtype, count, sides, aux=aux, in_place=in_place), count

    def select_bits(self):
        sides = self.choice([*SIDES, (Source.IMMEDIATE,) * 2])
        head, count = self._with_bits(Opcode.SELECT_BITS, sides, self.room)
        return Command(head, VectorBody(count=count))

    def compress(self):
        head, count = self._with_bits(Opcode.COMPRESS, SIDES[0], min(self.room, 640))
        return Command(head, VectorBody(count=count, pitch=self.config.ub_bytes - BLOCK_BYTES))

    def empty(self):
        command = self.choice([self.compares, self.repeats, self.select, self.compress])()
        return replace(command, body=replace(command.body, count=0, rows=0))


def job_fields(command):
    """The fields of the job that mean something. The bench makes the others X."""
    head, body = command.head, command.body
    mask = body.mask_high << 64 | body.mask_low
    if head.opcode is Opcode.SET_MASK:
        return {"opcode": head.opcode, "elements": 0, "mask": mask}
    job = {"opcode": head.opcode, "dtype": head.dtype, "dst": head.dst, "elements": body.count}
    for n, (kind, word) in enumerate([(head.src0_kind, head.src0), (head.src1_kind, head.src1)]):
        job[f"src{n}_is_scalar"] = kind is not Source.TENSOR
        if kind is Source.TENSOR:
            job[f"src{n}"] = word
        else:
            job[f"scalar{n}"] = sum(word << at for at in range(0, 64, 8 * head.dtype.itemsize))
    if head.opcode is Opcode.COMPARES:
        job |= {"mode": head.mode, "form": head.form}
        if head.form is not Form.COUNT:
            job["elements"] = body.rows * REPEAT_BYTES // head.dtype.itemsize
            job |= {"block_stride": body.block_stride, "repeat_stride": body.repeat_stride}
        if head.form in (Form.MASK_COUNT, Form.MASK_BITS):
            job["mask"] = mask
        return job
    job["aux"] = head.aux
    if head.opcode is Opcode.SELECT:
        job |= {"elements": body.rows * body.count, "aux_size": head.aux_dtype & 3}
        if job["elements"]:
            job |= {"count": body.count, "rows": body.rows, "pitch": body.pitch}
    if head.opcode is Opcode.COMPRESS:
        job["pitch"] = body.pitch
    return job


def owned_bytes(command, ub_bytes):
    """For each port, which bytes of the buffer belong to its operand."""
    head, body = command.head, command.body
    owned = {name: np.zeros(ub_bytes, bool) for name in ("src0", "src1", "aux", "dst")}
    elements = job_fields(command)["elements"]
    size, packed = elements * head.dtype.itemsize, (elements + 7) // 8
    for name in ("src0", "src1"):
        if getattr(head, f"{name}_kind") is Source.TENSOR:
            owned[name][getattr(head, name) :][: size if head.form is Form.COUNT else None] = True
    owned["dst"][head.dst :][: packed if head.opcode is Opcode.COMPARES else size] = True
    if head.opcode is Opcode.SELECT:
        item = head.aux_dtype.itemsize
        rows = owned["aux"][head.aux :][: body.rows * body.pitch * item]
        rows.reshape(body.rows, body.pitch * item)[:, : body.count * item] = True
    else:
        owned["aux"][head.aux :][:packed] = True
    if head.opcode is Opcode.COMPRESS:
        owned["dst"][body.pitch :][:4] = True
    return owned
