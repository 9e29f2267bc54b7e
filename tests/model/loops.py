"""The ops as scalar loops over Python integers: a second reading of the specification."""

import operator
from fractions import Fraction
from itertools import product
from math import inf, nan

from veclane.isa.command import Dialect, Form
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.types import DType

FRACTION_BITS = {DType.FLOAT16: 10, DType.BFLOAT16: 7, DType.FLOAT32: 23, DType.FLOAT64: 52}


class Outside(Exception):
    """Its argument is the first address that is outside the allocation."""


def number(bits, dtype):
    """The exact value of an element."""
    width = 8 * dtype.itemsize
    negative = bits >> width - 1
    if dtype is DType.BOOL:
        return int(bits != 0)
    if dtype not in FRACTION_BITS:
        return bits - (negative << width) if dtype.name.startswith("INT") else bits
    exponent, fraction = divmod(bits % 2 ** (width - 1), 2 ** FRACTION_BITS[dtype])
    highest = 2 ** (width - 1 - FRACTION_BITS[dtype]) - 1
    if exponent == highest:
        return nan if fraction else -inf if negative else inf
    significand = Fraction(fraction, 2 ** FRACTION_BITS[dtype]) + (exponent > 0)
    return (-1) ** negative * significand * Fraction(2) ** (max(exponent, 1) - highest // 2)


class Loops:
    """UB is a bytearray, and GM a dict of bytes by address."""

    def __init__(self, ub, gm, address_bits):
        self.ub, self.gm, self.address_bits = bytearray(ub), dict(gm), address_bits
        self.mask = 2**128 - 1

    def run(self, command):
        self.head, self.body, self.axes = command.head, command.body, command.axes
        self.size = self.head.dtype.itemsize
        self.before = bytes(self.ub)
        if self.head.opcode.unit is Unit.VECTOR:
            getattr(self, self.head.opcode.name.lower())()
        else:
            self.move_tile()

    def get(self, address, size):
        return int.from_bytes(self.before[address : address + size], "little")

    def put(self, address, size, value):
        self.ub[address : address + size] = value.to_bytes(size, "little")

    def source(self, side, n):
        word, kind = getattr(self.head, f"src{side}"), getattr(self.head, f"src{side}_kind")
        if kind is Source.IMMEDIATE:
            return word % 256**self.size
        return self.get(word + (n * self.size if kind is Source.TENSOR else 0), self.size)

    def result(self, n, value):
        self.put(self.head.dst + n * self.size, self.size, value)

    def aux(self, n):
        dtype = self.head.aux_dtype
        return number(self.get(self.head.aux + n * dtype.itemsize, dtype.itemsize), dtype)

    def bit(self, n):
        return self.before[self.head.aux + n // 8] >> n % 8 & 1

    def set_mask(self):
        self.mask = self.body.mask_high * 2**64 + self.body.mask_low

    def compares(self):
        head, body = self.head, self.body

        def test(n):
            sides = (number(self.source(side, n), head.dtype) for side in (0, 1))
            return getattr(operator, head.mode.name.lower())(*sides)

        if head.form is Form.MASK_COUNT:
            self.mask = 2**body.mask_low - 1
        if head.form is Form.MASK_BITS:
            self.set_mask()
        if head.form is Form.COUNT:
            bits = [test(n) for n in range(body.count)]
        else:
            bits = []
            for repeat, e in product(range(body.rows), range(256 // self.size)):
                block, byte = divmod(e * self.size, 32)
                start = 32 * (repeat * body.repeat_stride + block * body.block_stride)
                bits.append(self.mask >> e & 1 and test((start + byte) // self.size))
        self.put(head.dst, (len(bits) + 7) // 8, sum(bit << n for n, bit in enumerate(bits)))

    def select(self):
        for i, j in product(range(self.body.rows), range(self.body.count)):
            n = i * self.body.count + j
            self.result(n, self.source(0 if self.aux(i * self.body.pitch + j) == 0 else 1, n))

    def select_bits(self):
        for n in range(self.body.count):
            self.result(n, self.source(0 if self.bit(n) else 1, n))

    def compress(self):
        kept = 0
        for n in range(self.body.count):
            if self.bit(n):
                self.result(kept, self.source(0, n))
                kept += 1
        for n in range(kept, self.body.count):
            self.result(n, self.source(1, n))
        self.put(self.body.pitch, 4, kept)

    def move_tile(self):
        positions = product(*(range(axis.size) for axis in self.axes))
        addresses = [self.address(n, p) for n, p in enumerate(positions)]
        for n, address in enumerate(addresses):
            if self.head.opcode.unit is Unit.WRITER:
                if address is not None:
                    value = self.source(0, n).to_bytes(self.size, "little")
                    self.gm.update(enumerate(value, start=address))
            elif address is None:
                self.result(n, self.source(1, n))
            else:
                value = bytes(self.gm.get(address + byte, 0) for byte in range(self.size))
                self.result(n, int.from_bytes(value, "little"))

    def address(self, n, p):
        head, body, axes = self.head, self.body, self.axes
        coord = [axis.start + p[d] for d, axis in enumerate(axes)]
        if any(coord[d] >= axis.end for d, axis in enumerate(axes)):
            return None
        if head.opcode not in (Opcode.LOAD, Opcode.STORE):
            each = head.opcode in (Opcode.GATHER, Opcode.SCATTER)
            index = self.aux(n if each else p[head.dim])
            if index < 0 and head.dialect is Dialect.DEVICE:
                index += body.boundary
            if not 0 <= index < body.boundary:
                return None
            offset = each and head.dialect is Dialect.DOCUMENTED
            coord[head.dim] = index + (axes[head.dim].start if offset else 0)
        elements = sum(coord[d] * axis.stride for d, axis in enumerate(axes))
        address = (body.pointer + elements * self.size) % 2**self.address_bits
        if not body.allocation_start <= address <= body.allocation_end - self.size:
            raise Outside(address)
        return address
