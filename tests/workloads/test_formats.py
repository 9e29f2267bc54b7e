import gzip
import io
import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from veclane.workloads import lines
from veclane.workloads.files import find_files, read_workload
from veclane.workloads.method import Method

SYMMETRIC = (
    "%%MatrixMarket matrix coordinate real symmetric\n% note\n4 4 3\n3 1 2.5\n1 1 0\n4 2 1\n"
)


@pytest.fixture
def streams(tmp_path):
    def streams(name, content, op="gather", column=None, length=None):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        sample = read_workload(path, Method(length), column).samples[op]
        return [window.indices.tolist() for window in sample.windows]

    return streams


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("dtype", ["u1", "<i4", ">i8", "u8", "f2", "f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy(streams, dtype, order):
    content = saved(np.array([[3, 1, 4], [1, 5, 9]], dtype, order=order))
    assert streams("a.npy", content) == [[3, 1, 4, 1, 5, 9]]
    assert streams("a.npy.gz", gzip.compress(content), length=4) == [[3, 1, 4, 1]]
    assert streams("a.npy", content, column="2") == [[1, 5]]


@pytest.mark.parametrize(("shape", "column"), [((2, 3), "item"), ((6, 1), "2"), ((1, 2, 3), "1")])
def test_a_column_that_an_array_lacks_is_refused(streams, shape, column):
    with pytest.raises(ValueError, match=f"--column {column}: .*columns"):
        streams("a.npy", saved(np.zeros(shape, int)), column=column)


def test_npy_field(streams):
    content = saved(np.array([(1, 7), (2, 8)], [("user", "i4"), ("item", "i8")]))
    assert streams("a.npy", content, column="item") == [[7, 8]]


@pytest.mark.parametrize(
    "content",
    [
        SYMMETRIC,
        SYMMETRIC.upper().replace("\n", " \r\n\r\n"),
        SYMMETRIC.replace("2.5", "2,5D+00").replace("1 1 0", "% between\n 1\t1\t0").rstrip(),
        SYMMETRIC.replace("real symmetric", "complex hermitian"),
        SYMMETRIC.replace("4 4 3\n", "4 4 4\n4 2 1\n"),
        gzip.compress(SYMMETRIC.encode("utf-16")),
    ],
    ids=["plain", "shouted", "odd numbers", "hermitian", "repeated entry", "compressed"],
)
def test_a_symmetric_matrix_is_expanded_and_keeps_its_zeros(streams, content):
    assert streams("m.mtx", content) == streams("m.txt", content, "scatter") == [[0, 2, 3, 0, 1]]


def test_a_matrix_gives_csr_order_across_pieces(streams, monkeypatch):
    monkeypatch.setattr(lines, "PIECE", 100)
    matrix, file = scipy.sparse.random(30, 50, 0.2, "csc", random_state=1), io.BytesIO()
    scipy.io.mmwrite(file, matrix)
    assert streams("m.mtx", file.getvalue(), length=200) == [matrix.tocsr().indices[:200].tolist()]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"pattern": [0, 5], "delta": 1, "count": 3}, [0, 5, 1, 6, 2, 7]),
        ({"pattern": "1,2,4", "count": 2, "name": "x"}, [1, 2, 4, 9, 10, 12]),
        ({"Pattern": [1], "Count": "2", "Kernel": "GATHER", "delta": 0.0}, [1, 1]),
        ({"pattern": "UNIFORM:2:3", "count": 2}, [0, 3, 8, 11]),
        ({"pattern": "UNIFORM:2:3:1", "count": 2}, [0, 3, 1, 4]),
        ({"pattern": "uniform:2:3:NR", "count": 2}, [0, 3, 6, 9]),
        ({"pattern": "MS1:8:2,3:20,22", "count": 1}, [0, 1, 21, 43, 44, 45, 46, 47]),
        ({"pattern": "MS1:5:2,4:10", "count": 1}, [0, 1, 11, 12, 22]),
        (
            {"pattern": "LAPLACIAN:2:1:100", "count": 2},
            [0, 99, 100, 101, 200, 1, 100, 101, 102, 201],
        ),
        ({"pattern": "LAPLACIAN:2:2:10", "count": 1}, [0, 10, 18, 19, 20, 21, 22, 30, 40]),
        ({"pattern": [1, 9, 5], "pattern-size": 2, "boundary": 7, "count": 2}, [1, 2, 9, 10]),
        ({"pattern": [0], "delta": 1}, list(range(1024))),
        ({"pattern": [0], "delta": 1, "count": 10**15}, list(range(16384))),
        ({"pattern": "UNIFORM:1000000000000:1"}, list(range(16384))),
    ],
)
def test_spatter(streams, entry, expected):
    assert streams("s.json", json.dumps([entry]), length=16384) == [expected]


def test_each_op_takes_its_own_spatter_entries(streams):
    kernels = ["Gather", "Scatter", "GS", "gather"]
    content = json.dumps([{"kernel": k, "pattern": [n], "count": 1} for n, k in enumerate(kernels)])
    assert streams("s.json", content) == [[0], [3]]
    assert streams("s.json", content, "scatter") == [[1]]


def test_a_json_array_is_a_list(streams):
    assert streams("a.json", "[[3, 1], [4]]") == [[3, 1, 4]]


@pytest.mark.parametrize(
    "content", ['{"item": [5, 7], "mask": [1, 1]}', '[{"item": 5}, {"user": 1, "item": 7}]']
)
def test_a_key_of_json_objects(streams, content):
    assert streams("a.json", content, column="Item") == [[5, 7]]


def test_a_json_object_without_the_key_is_refused(streams):
    with pytest.raises(ValueError, match="entry 2: it has no 'item'"):
        streams("a.json", '[{"item": 5}, {"user": 1}]', column="item")


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
def test_nested_lists_have_the_columns_of_an_array(streams, name):
    grid = "[[5, 17, 1], [3, 4, 2], [6, 7, 8]]"
    assert streams(name, grid, column="2") == [[17, 4, 7]]
    assert streams(name, grid, column="3", length=2) == [[1, 2]]
    assert streams(name, grid, column="all", length=4) == [[5, 17, 1, 3]]
    assert streams(name, "[5, 17]", column="item") == [[5, 17]]
    for content, column in (grid, "item"), ("[[5, 17], [3]]", "2"), ("[[[5, 17]]]", "1"):
        with pytest.raises(ValueError, match=f"--column {column}: .*columns"):
            streams(name, content, column=column)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", saved(np.arange(9))[:-9], "ends early, at element 7"),
        ("a.npy", saved(np.arange(9))[:20], "header is damaged"),
        ("a.npy", saved(np.array([None])), "type is object"),
        ("a.npy", saved(np.array([True])), "np.flatnonzero"),
        ("a.npy", saved(np.array([1, np.nan])), "element 1: nan is not a whole number"),
        ("a.npy", saved(np.zeros((0, 3), int)), "no indices"),
        ("a.npy", "1\n2\n", "not a NumPy array"),
        ("m.mtx", "4 4 1\n1 1 1\n", "line 1: .*starts with %%MatrixMarket"),
        ("m.mtx", "%%MatrixMarket matrix array real general\n1 1\n2\n", "dense array"),
        ("m.mtx", SYMMETRIC.replace("4 2 1", "5 2 1"), "line 6: Row index .* count from 1"),
        ("m.mtx", SYMMETRIC.replace("1 1 0", "1 x 0"), "line 5: expected a row and a column"),
        ("m.mtx", SYMMETRIC.replace("1 1 0", "1 1.5 0"), "line 5: .*whole numbers"),
        ("m.mtx", SYMMETRIC.replace("4 4 3", "4 x 3"), "line 3: .*rows, columns and entries"),
        ("m.mtx", SYMMETRIC.replace("4 4 3", "4 4 5"), "line 6: .*ends after 3 of its 5 entries"),
        ("m.mtx", SYMMETRIC.replace("4 4 3", "4 4 999999999999"), "line 6: .*ends after 3 of"),
        ("m.mtx", SYMMETRIC[: SYMMETRIC.index("4 4 3")], "line 1: .*ends after its banner"),
        ("a.json", '{"input_ids": [5]}', "Spatter.*choose a key with --column: input_ids"),
        ("a.json", '[{"item": 5}]', "Spatter.*choose a key with --column: item"),
        ("s.json", '[\n{"pattern": [1]},\n]', "line 3: .*comma after the last item"),
        ("s.json", "[" * 100_000, "nested too deeply"),
        ("s.json", '[{"pattern": [1]}, {"count": 1}]', "Spatter.*entry 2: it has no 'pattern'"),
        ("s.json", '[{"pattern": [1], "kernel": "gahter"}]', "did you mean 'gather'"),
        ("s.json", '[{"pattern": [1], "delta": null}]', "delta must be a whole number"),
        ("s.json", '[{"pattern": "MS1:8"}]', "not of the form MS1:length:positions:gaps"),
        ("s.json", '[{"pattern": [1], "delta": 1e9}]', "does not fit 32 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_file_is_named_with_its_cause(streams, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        streams(name, content)


def test_a_folder_is_searched_for_index_files_only(tmp_path):
    wanted = ["a.txt", "B.MTX.gz", "deep/c.json"]
    for name in [*wanted, "README.txt", "LICENSE", "licenses/x.txt", ".git/y.txt", "plot.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_files(tmp_path) == ([tmp_path / name for name in wanted], [tmp_path / "plot.png"])
