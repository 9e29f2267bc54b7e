"""Exported kernels and their driver, compiled for this machine.

The driver's lane is the golden model behind the ring's registers, except where it is the RTL.
"""

import ctypes
import itertools
import re
import subprocess
from ctypes import CFUNCTYPE, POINTER, byref, c_uint32, c_uint64, c_void_p
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from veclane import ops
from veclane.cli.app import app
from veclane.export import layout
from veclane.export.files import files, kernel_name
from veclane.isa import registers
from veclane.isa.command import Command, Head
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import BusError, Image
from veclane.isa.registers import REGISTERS, Control, Status
from veclane.isa.sparse import SparseMemory
from veclane.kernel import Kernel, lower
from veclane.model import Machine, execute
from veclane.sim import Config
from veclane.sim.design import Design
from veclane.sim.simulator import simulate
from veclane.tb.rules.cases import example
from veclane.tb.stimulus import random_kernel

TINY = Config.preset("tiny")
STRICT = ("-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Werror")
OK, RUNNING, LANE_BUSY, NO_LANE, UNSUPPORTED, BAD_ADDRESS = range(0, -6, -1)
BUFFER = 0x7F_FFE0_0000
NAMES = {register.offset: name for name, register in REGISTERS.items()}
GLUE = """
#include "{name}.h"
int {name}_prepare(struct veclane_job *job, struct veclane_device *lane, const uint64_t *addresses,
    void *buffer, uint64_t address)
{{ return veclane_prepare(job, lane, &{name}, addresses, buffer, address); }}
const size_t {name}_bytes = {NAME}_BUFFER_BYTES;
"""
CALLS = """
int start(struct veclane_job *job) { return veclane_start(job); }
int poll_job(struct veclane_job *job) { return veclane_poll(job); }
"""
Read = CFUNCTYPE(c_uint32, c_void_p, c_uint32)
Write = CFUNCTYPE(None, c_void_p, c_uint32, c_uint32)


class Device(ctypes.Structure):
    _fields_ = (("read", Read), ("write", Write), ("device", c_void_p), ("next", c_uint32))


class ModelLane:
    """It starts with garbage in UB and in the mask register."""

    def __init__(self, config, gm):
        self.config, self.gm, self.writes, self.number = config, gm, [], 0
        self.ub = np.random.default_rng(1).bytes(config.ub_bytes)
        self.machine = None
        self.values = {registers.config_register(k): v for k, v in asdict(config).items()}
        self.values |= {"ID": registers.IDENTITY, "FEATURES": registers.features(config)}
        self.values["STATUS"] = 0
        self.device = Device(Read(lambda _, at: self.values[NAMES[at]]), Write(self.write))

    def write(self, _, offset, value):
        self.writes.append((name := NAMES[offset], value))
        self.values[name] = value
        if name == "CONTROL" and value & Control.CLEAR_FAULT and self.values["STATUS"]:
            self.values["STATUS"] = self.number = 0
        if name == "RING_TAIL":
            base = self.values["RING_BASE_HIGH"] << 32 | self.values["RING_BASE_LOW"]
            assert not base & self.values["RING_MASK"] and value <= self.values["RING_MASK"] + 1
            self.run(self.gm.read(base, value).tobytes())

    def run(self, data):
        old, self.machine = self.machine, Machine(Image(self.ub, self.gm), self.config)
        self.machine.step(example(Opcode.SET_MASK, mask_low=5))
        if old:
            self.machine.state.mask = old.state.mask
        while data and not self.values["STATUS"]:
            size = (2 + Head.decode(data[:32]).rank) * 32
            if fault := self.machine.step(Command.decode(data[:size])):
                self.values |= {"FAULT_CAUSE": fault.cause, "FAULT_COMMAND": self.number}
                self.values["STATUS"] = Status.FAULT
            data, self.number = data[size:], self.number + 1
        image = self.machine.image()
        self.ub, self.gm = image.ub, image.gm


class Job:
    """The tensors are in reverse order, 8 bytes past a block's start, and across 4 GiB."""

    def __init__(self, library, name, config=TINY):
        self.library, self.name, self.program = library, name, lower(KERNELS[name])
        self.tensors = [each for each in self.program.tensors if each.memory == "gm"]
        sizes = [len(each.place) // 32 * 32 + 64 for each in self.tensors]
        top = (1 << 32) + 8 + sum(sizes) // 64 * 32
        self.addresses = [top - end for end in itertools.accumulate(sizes)]
        gm = SparseMemory()
        for tensor, address in zip(self.tensors, self.addresses, strict=True):
            gm.write(address, self.program.image.gm.read(tensor.address, len(tensor.place)))
        self.lane, self.state = ModelLane(config, gm), (c_uint64 * 16)()

    def prepare(self, address=BUFFER):
        size = ctypes.c_size_t.in_dll(self.library, f"{self.name}_bytes").value
        buffer = np.full(size + 8, 0xA5, np.uint8)
        call = self.library[f"{self.name}_prepare"]
        call.argtypes = (c_void_p, c_void_p, POINTER(c_uint64), c_void_p, c_uint64)
        addresses = (c_uint64 * len(self.addresses))(*self.addresses)
        outcome = call(self.state, byref(self.lane.device), addresses, buffer.ctypes.data, address)
        assert (buffer[size:] == 0xA5).all()
        self.lane.gm.write(address, buffer)
        return outcome

    def run(self):
        if outcome := self.library.start(self.state):
            return outcome
        return next(o for _ in range(999) if (o := self.library.poll_job(self.state)) != RUNNING)

    def check(self, gm):
        expected, fault = execute(self.program, Config())
        assert fault is None
        for tensor, address in zip(self.tensors, self.addresses, strict=True):
            wanted = expected.gm.read(tensor.address, len(tensor.place))
            np.testing.assert_array_equal(gm.read(address, wanted.size), wanted, str(tensor))


def stored(kernel):
    """With every UB tensor in GM too, where firmware can see it."""
    for tensor in [each for each in kernel.tensors if type(each).__name__ == "UbTensor"]:
        flat = tensor.reshape(-1)
        kernel.store(kernel.gm(np.zeros(flat.shape, flat.dtype)), flat)
    return kernel


def whole_arrays():
    """A constant, scratch space in GM, a view that runs backwards, and the mask register."""
    k = Kernel(ub_bytes=4096)
    table = k.gm(np.arange(600, dtype=np.int32).reshape(200, 3))
    ids = k.gm(np.arange(150, dtype=np.int32) * 7 % 200)
    ops.take(k, table[::-1], ids)
    ops.take(k, table, 0)
    ops.index_copy(k, table, ids, table[:150])
    return k


def short_rows():
    """Each row of four bytes moves as one element."""
    k = Kernel(ub_bytes=4096)
    ops.take(k, k.gm(np.arange(32, dtype=np.uint8).reshape(8, 4)), k.gm(np.int8([5, 1, 5])))
    return k


def masked():
    k = Kernel()
    k.compares(k.ub(np.arange(64, dtype=np.float32)), 40.0, "LT", repeat_time=1)
    return stored(k)


def adding():
    k = Kernel()
    k.elementwise("add", k.ub(np.arange(8, dtype=np.int32)), 1)
    return stored(k)


def has_small_tensors(kernel):
    program = lower(kernel)
    return sum(len(each.place) for each in program.tensors) < 1 << 22


DRAWN = (random_kernel(seed, ub_bytes=8192, address_bits=24, commands=12) for seed in range(12))
RANDOM = {f"random{n}_kernel": stored(k) for n, k in enumerate(DRAWN) if has_small_tensors(k)}
KERNELS = {"whole_kernel": whole_arrays(), "masked_kernel": masked(), "adding_kernel": adding()}
KERNELS |= {"parts_kernel": KERNELS["whole_kernel"], "rows_kernel": short_rows(), **RANDOM}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    for name, kernel in KERNELS.items():
        with pytest.MonkeyPatch.context() as patch:
            if name == "parts_kernel":
                patch.setattr(layout, "MAX_RING_BYTES", 512)
            for file, text in files(kernel, name, {}).items():
                (folder / file).write_text(text)
    glue = "".join(GLUE.format(name=name, NAME=name.upper()) for name in KERNELS)
    (folder / "glue.c").write_text(glue + CALLS)
    return folder


@pytest.fixture(scope="module")
def library(exported, compilers):
    """It is linked with no library at all."""
    options = (
        "-std=c99",
        "-ffreestanding",
        "-fno-stack-protector",
        "-nostdlib",
        "-shared",
        "-fPIC",
    )
    files = [*exported.glob("*.c"), "-Wl,--no-undefined", "-o", exported / "all.so"]
    subprocess.run([compilers["cc"], *STRICT, *options, *files], check=True)
    return ctypes.CDLL(str(exported / "all.so"))


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_works_at_other_addresses_on_a_lane_full_of_garbage(library, name):
    job = Job(library, name, Config())
    assert (job.prepare(), job.run()) == (OK, OK)
    job.check(job.lane.gm)


def test_a_job_costs_five_stores_and_four_for_each_further_part(library):
    whole, parts = Job(library, "whole_kernel"), Job(library, "parts_kernel")
    assert whole.prepare() == whole.run() == parts.prepare() == parts.run() == OK
    count = sum(name == "RING_TAIL" for name, _ in parts.lane.writes)
    assert (len(whole.lane.writes), len(parts.lane.writes)) == (5, 4 * count + 1)
    assert count > 2 and len(RANDOM) > 6


async def replay(gm, writes, lane):
    lane.buses.load_gm(gm, BusError())
    for register, value in writes:
        await lane.write(register, value)
        while (status := await lane.read("STATUS")) & Status.BUSY:
            pass
        assert not status
    return lane.buses.read_gm()


def test_the_drivers_stores_run_a_job_on_the_rtl(library):
    job = Job(library, "parts_kernel")
    assert job.prepare() == OK
    before = job.lane.gm.copy()
    assert job.run() == OK
    test = partial(replay, before, job.lane.writes)
    job.check(simulate(test, Design.of(TINY, None), backend="verilator", config=TINY)[0])


def test_a_fault_names_its_command_in_any_run_and_is_cleared(library, exported):
    job = Job(library, "whole_kernel")
    assert job.prepare() == job.run() == OK
    good = job.lane.gm.read(job.addresses[1], 4)
    for _ in range(2):
        job.lane.gm.write(job.addresses[1], np.int32([200]).view(np.uint8))
        assert job.run() == Fault.INDEX_RANGE
        number = c_uint32.from_buffer(job.state).value
        assert (
            f"/* {number}: INDEX_SELECT, for ops.take" in (exported / "whole_kernel.c").read_text()
        )
        job.lane.gm.write(job.addresses[1], good)
        assert job.run() == OK


def test_a_job_that_cannot_run_is_refused_before_any_store(library):
    def refusal(name="whole_kernel", moved=0, buffer=BUFFER, **values):
        job = Job(library, name)
        job.addresses[0] += moved
        job.lane.values |= values
        outcome = job.prepare(buffer)
        assert job.run() == (outcome or LANE_BUSY) and not job.lane.writes
        return outcome

    assert refusal(ID=0) == NO_LANE
    assert refusal(FEATURES=0) == refusal("adding_kernel") == UNSUPPORTED
    assert refusal(CONFIG_UB_BYTES=64) == refusal(CONFIG_ADDRESS_BITS=8) == UNSUPPORTED
    assert refusal(moved=2) == refusal(buffer=BUFFER + 64) == BAD_ADDRESS
    assert refusal(moved=1 << TINY.address_bits) == refusal(buffer=1 << 60) == BAD_ADDRESS
    assert refusal(STATUS=Status.BUSY) == refusal(STATUS=Status.FAULT) == OK


@pytest.mark.parametrize("tensor", range(3))
@pytest.mark.parametrize("moved", [1, 2, 4])
def test_a_tensor_works_at_any_address_that_is_not_refused(library, tensor, moved):
    job = Job(library, "rows_kernel")
    data = job.lane.gm.read(job.addresses[tensor], len(job.tensors[tensor].place))
    job.addresses[tensor] += moved
    job.lane.gm.write(job.addresses[tensor], data)
    if (outcome := job.prepare()) == OK:
        assert job.run() == OK
        job.check(job.lane.gm)
    assert outcome == OK or (outcome == BAD_ADDRESS and tensor != 1)


def test_the_headers_suit_cpp_and_stand_beside_veclane_h(exported, run, compilers, folder):
    (folder / "both.cpp").write_text('#include "veclane.h"\n#include "whole_kernel.h"\n')
    run(compilers["c++"], *STRICT[:3], "-Werror", "-fsyntax-only", "-I", exported, "both.cpp")


SCRIPT = """
import numpy as np
from veclane.kernel import Kernel
kernel, other = Kernel(), Kernel()
stranger = other.gm(np.ones(4, np.int8))
data = kernel.gm(np.ones(4, np.int8))
DATA = kernel.gm(np.ones(4, np.int8))
int = kernel.gm(np.zeros(4, np.int8)).reshape((2, 2))
größe = kernel.gm(np.zeros(4, np.int8))
kernel.store(int.reshape(4), kernel.load(data))
"""


def export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)])


def test_the_command_names_things_after_the_file_and_keeps_an_edit(tmp_path, compilers):
    script = tmp_path / "2 my*" / "-my ??*.py"
    script.parent.mkdir()
    script.write_text(SCRIPT)
    assert export(script, "-o", tmp_path).exit_code == 0
    header = (tmp_path / "my_kernel.h").read_text()
    labels = [line.split()[1] for line in header.splitlines() if "MY_KERNEL_BYTES_" in line]
    assert labels == [f"MY_KERNEL_BYTES_{label}" for label in (0, 1, "INT", 3)]
    command = [compilers["cc"], "-std=c99", *STRICT, "-fsyntax-only", tmp_path / "my_kernel.c"]
    subprocess.run(command, check=True)

    (tmp_path / "my_kernel.h").write_text(header + "/* Mine. */")
    refused = export(script, "-o", tmp_path)
    assert refused.exit_code == 2 and "will not overwrite" in refused.stderr
    assert export(script, "-o", tmp_path, "--force").exit_code == 0


def test_what_cannot_be_exported_is_refused(tmp_path):
    kernel = Kernel()
    kernel.load(kernel.gm(np.ones(4, np.int8)))
    kernel.save(saved := tmp_path / "k.vlk")
    for arguments, message in ((), "writes nothing to GM"), (("--name", "a;b"), "name in C"):
        result = export(saved, "-o", tmp_path / "out", *arguments)
        assert result.exit_code == 2 and message in result.stderr
    assert not (tmp_path / "out").exists()
    assert kernel_name(Path("first_kernel.py")) == "first_kernel"
    with pytest.raises(ValueError, match="pass --name"):
        kernel_name(Path("42.py"))


def test_the_manuals_firmware_compiles(tmp_path, compilers):
    root = Path(__file__).parents[2]
    assert export(root / "examples/soc/kernels/lookup.py", "-o", tmp_path).exit_code == 0
    [code] = re.findall(r"```c\n(.*?)```", (root / "docs/integration.md").read_text(), re.DOTALL)
    board = "".join(
        f"#define {name} 0\n" for name in ("read_register", "write_register", "registers")
    )
    (tmp_path / "main.c").write_text(f"{board}void flush_caches(void);\n{code}")
    command = [compilers["cc"], "-std=c99", *STRICT, "-fsyntax-only", tmp_path / "main.c"]
    subprocess.run(command, check=True)
