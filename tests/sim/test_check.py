"""`run` against a back end that returns the model's outcome with one thing wrong."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from veclane import ops
from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord, Image
from veclane.kernel import Kernel
from veclane.model import execute
from veclane.sim import LaneFault, Mismatch, run, runner
from veclane.sim.result import Outcome
from veclane.sim.simulator import Simulator


@pytest.fixture
def break_lane(monkeypatch):
    def install(*, ub=(), gm=(), **changes):
        def simulated(simulator, program, **_):
            config, memory = simulator.config, simulator.memory
            image, fault = execute(program, config)
            used = len(image.ub)
            buffer = bytearray(image.ub + memory.garbage(config)[used:])
            for address, byte in dict(ub).items():
                buffer[address] = byte
            for address, byte in dict(gm).items():
                image.gm.write(address, np.array([byte], np.uint8))
            image = Image(bytes(buffer[:used]), image.gm)
            return replace(Outcome(image, fault, spare_ub=bytes(buffer[used:])), **changes)

        monkeypatch.setattr(Simulator, "run", simulated)
        monkeypatch.setattr(Simulator, "missing_probe", "it is a mock")

    return install


def copying_kernel():
    k = Kernel()
    table = k.gm(np.ones((2, 3), np.float32))
    tile = k.load(table)
    return k, table, tile, k.ub(np.array([[7, 0, 0]]))


def test_a_wrong_element_is_named_with_its_values_and_bits(break_lane):
    k, _, tile, _ = copying_kernel()
    break_lane(ub={tile.address + 19: 0xBF, tile.address + 20: 1, tile.address + 21: 1})
    with pytest.raises(Mismatch) as caught:
        run(k)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error).startswith(
        "kernel.tensors[1], UbTensor(shape=(2, 3), dtype=float32), differs from the model "
        "in 2 of 6 elements, first at [1, 1]\n"
        "  expected 1.0 (bits 0x3f800000)\n"
        "  actual   -1.0 (bits 0xbf800000)\n"
    )
    assert error.result[tile][1, 1] == -1
    assert json.loads(json.dumps(error.details)) == {
        **{"memory": "ub", "address": tile.address + 16, "tensor": 1, "element": [1, 1]},
        **{"expected": "1.0 (bits 0x3f800000)", "actual": "-1.0 (bits 0xbf800000)"},
        "wrong_elements": 2,
    }


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"gm": {0x1004: 1}}, r"tensors\[0\], GmTensor.* first at \[0, 1\]"),
        ({"gm": {1 << 39: 5}}, r"GM byte 0x8000000000, which is in no tensor(.|\n)*actual   5"),
        ({"ub": {24: 0}}, "UB byte 0x18, which is in no tensor"),
        ({"ub": {0x3FFFF: 0}}, "UB byte 0x3ffff, which is in no tensor"),
        ({"fault": FaultRecord(Fault.BUS_READ, 0, None)}, "no fault\n  actual   BUS_READ in load"),
    ],
)
def test_any_stray_effect_is_a_mismatch(break_lane, damage, message):
    break_lane(**damage)
    with pytest.raises(Mismatch, match=message):
        run(copying_kernel()[0])


def test_without_check_the_model_is_not_run(break_lane, monkeypatch):
    k, _, tile, _ = copying_kernel()
    break_lane(ub={tile.address + 3: 0xBF})
    monkeypatch.delattr(runner, "predict")
    assert run(k, check=False)[tile][0, 0] == -1


def test_after_a_fault_only_what_is_specified_is_compared(break_lane):
    k, table, tile, index = copying_kernel()
    picked = k.gather_out_to_ub(table, index, index_boundary=8, dim=0)
    out = k.gm(np.zeros((2, 3), np.float32))
    k.store(out, tile)

    break_lane(ub={picked.address + 11: 1}, gm={out.address: 1})
    with pytest.raises(LaneFault):
        run(k)
    for damage in ({"ub": {tile.address: 1}}, {"gm": {table.address: 1}}, {"fault": None}):
        break_lane(**damage)
        with pytest.raises(Mismatch):
            run(k)


def test_a_fault_at_the_wrong_index_is_a_mismatch(break_lane):
    k = Kernel()
    ops.take(k, k.gm(np.arange(4)), k.gm(np.array([0, 9, 1, 7])))
    break_lane()
    with pytest.raises(LaneFault) as caught:
        run(k)
    assert caught.value.details == {"cause": "INDEX_RANGE", "address": 1}
    break_lane(fault=FaultRecord(Fault.INDEX_RANGE, caught.value.command, 3))
    with pytest.raises(Mismatch, match="FAULT_ADDRESS is 0x3, and the model has 0x1"):
        run(k)
