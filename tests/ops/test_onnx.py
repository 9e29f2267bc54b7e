"""ONNX's own cases of ScatterElements, on the RTL."""

import pytest

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import run

from .cases import assert_same_bits

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cases():
    """The attributes, the inputs and the output of each."""
    from onnx.backend.test.case.node import collect_testcases
    from onnx.helper import get_attribute_value

    return [
        ({a.name: get_attribute_value(a) for a in case.model.graph.node[0].attribute}, *data)
        for case in collect_testcases("ScatterElements")
        for data in case.data_sets
    ]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:onnx")
@pytest.mark.parametrize("reduce", [None, "add", "min", "max"])
def test_scatter_elements(cases, reduce):
    chosen = [c for c in cases if c[0].get("reduction", b"none").decode() == (reduce or "none")]
    assert chosen
    for attributes, inputs, [expected] in chosen:
        k = Kernel()
        data, indices, updates = map(k.gm, inputs)
        ops.put_along_axis(k, data, indices, updates, attributes.get("axis", 0), reduce=reduce)
        assert_same_bits(run(k, backend="verilator")[data], expected)
