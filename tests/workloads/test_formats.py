import gzip
import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse

from veclane.workloads import lines
from veclane.workloads.files import find_files, read_workload
from veclane.workloads.matrix import read_matrix
from veclane.workloads.method import Method

SYMMETRIC = (
    "%%MatrixMarket matrix coordinate real symmetric\n% note\n4 4 3\n3 1 2.5\n1 1 0\n4 2 1\n"
)
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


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


def archive(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=2)
    return file.getvalue()


def zipped(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as made:
        made.writestr(name, "")
    return file.getvalue()


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(2, 3), (2, 300_000), (3, 64)])
def test_a_number_picks_a_row_of_an_edge_index(tmp_path, shape, order):
    edges = np.arange(np.prod(shape)).reshape(shape).copy(order)
    np.save(tmp_path / "a.npy", edges)
    workload = read_workload(tmp_path / "a.npy", Method(1 << 20), "2")
    assert np.array_equal(workload.samples["gather"].windows[0].indices, edges[1])
    assert workload.notes == (f"read row 2 of an array of shape {shape}",)


def test_the_shape_of_an_array_is_noted(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((5, 2), int))
    [note] = read_workload(tmp_path / "a.npy", Method()).notes
    assert "shape (5, 2), row by row; --column NUMBER picks a column" in note


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("a.npz", archive(ids=[3, 1, 4]), None),
        ("a.npz", archive(mask=[1], ids=[3, 1, 4]), "IDS"),
        ("a.npz", archive(edge_index=[[0, 0, 0], [3, 1, 4]]), "2"),
        ("a.jsonl", '{"text": "a", "ids": [3, 1]}\n\n{"text": "b", "ids": [4]}\n', None),
        ("a.txt", '{"ids": 3, "n": 0}\n{"ids": "1"}\n{"ids": 4.0}', "ids"),
        ("a.jsonl", "[3, 1]\n[4]\n", None),
        ("a.json", '[{"kernel": "k1", "ids": [3, 1, 4]}]', "ids"),
        ("a.parquet", parquet(text=["a", "b", "c"], ids=[3, 1, 4]), None),
        ("a.parquet", parquet(ids=[[3], [], [1, 4]], n=[0, 0, 0]), "ids"),
        ("a.parquet", parquet(n=[0, 0, 0], ids=pa.array(["3", "1", "4"]).dictionary_encode()), "2"),
        ("a.parquet", parquet(ids=[3.0, 1.0, 4.0], __index_level_0__=[7, 8, 9]), None),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_containers_of_named_arrays(streams, name, content, column):
    assert streams(name, content, column=column) == [[3, 1, 4]]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr"])
def test_a_matrix_that_scipy_saved(streams, layout):
    file = io.BytesIO()
    scipy.sparse.save_npz(file, scipy.sparse.csr_array([[0, 1, 2], [3, 0, 0]]).asformat(layout))
    assert streams("m.npz", file.getvalue(), "scatter") == [[1, 2, 0]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("coordinate real general\n2 2 2\n1 2 1.5D+03\n2 1 +.5d0 % x", [[0, 1500], [0.5, 0]]),
        ("coordinate integer skew-symmetric\r2 2 1\r2\t1\t3 ", [[0, -3], [3, 0]]),
        ("coordinate complex hermitian\n2 2 1\n2 1 1 2\n", [[0, 1 - 2j], [1 + 2j, 0]]),
        ("coordinate pattern symmetric\n\n2 2 1\n2 1\n", [[0, 1], [1, 0]]),
    ],
)
def test_the_values_of_a_matrix(tmp_path, content, expected):
    (tmp_path / "m.gz").write_bytes(
        gzip.compress(f"\ufeff\n%%matrixmarket matrix {content}".encode())
    )
    assert read_matrix(tmp_path / "m.gz").toarray().tolist() == expected


@pytest.mark.parametrize("value", ["2,5", "2.5x", "2.5+003", "", "2 5"])
def test_a_value_that_scipy_would_misread_is_refused(tmp_path, value):
    (tmp_path / "m.mtx").write_text(SYMMETRIC.replace("2.5", value))
    with pytest.raises(ValueError, match=r"m\.mtx: line 4: expected"):
        read_matrix(tmp_path / "m.mtx")


@pytest.mark.parametrize("dtype", ["u1", "<i4", ">i8", "u8", "f2", "f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy(streams, dtype, order):
    content = saved(np.array([[3, 1], [4, 1], [5, 9]], dtype, order=order))
    assert streams("a.npy", content) == [[3, 1, 4, 1, 5, 9]]
    assert streams("a.npy.gz", gzip.compress(content), length=4) == [[3, 1, 4, 1]]
    assert streams("a.npy", content, column="2") == [[1, 1, 9]]


@pytest.mark.parametrize(("shape", "column"), [((3, 2), "item"), ((6, 1), "2"), ((1, 2, 3), "1")])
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
        ({"pattern": "MS1:8:3,2:20,22", "count": 1}, [0, 1, 2, 22, 23, 24, 25, 26]),
        ({"pattern": "MS1:6:2,2,4:10", "count": 1}, [0, 1, 11, 12, 13, 14]),
        ({"pattern": "MS1:5:2,4:10", "count": 1}, [0, 1, 11, 12, 22]),
        (
            {"pattern": "LAPLACIAN:2:1:100", "count": 2},
            [0, 99, 100, 101, 200, 1, 100, 101, 102, 201],
        ),
        ({"pattern": "LAPLACIAN:2:2:10", "count": 1}, [0, 10, 18, 19, 20, 21, 22, 30, 40]),
        ({"pattern": [1, 9, 5], "pattern-size": 2, "boundary": 7, "count": 2}, [1, 2, 9, 10]),
        ({"pattern": [0], "delta": 1}, list(range(1024))),
        ({"pattern": [0], "delta": 1, "count": 10**15}, list(range(16384))),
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
    for content, column in (grid, "item"), ("[[5, 17], [3]]", "2"):
        with pytest.raises(ValueError, match=f"--column {column}: .*columns"):
            streams(name, content, column=column)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", saved(np.arange(9))[:-9], "cut short"),
        ("a.npy", saved(np.arange(9))[:20], "damaged.*header"),
        ("a.npy", saved(np.array([None])), "Python objects"),
        ("a.npy", saved(np.array([True])), "np.flatnonzero"),
        ("a.npy", saved(np.array([1, np.nan])), "element 1: nan is not a whole number"),
        ("a.npy", saved(np.zeros((0, 3), int)), "no indices"),
        ("a.npy", "1\n2\n", "not a .npy file"),
        ("m.mtx", "4 4 1\n1 1 1\n", "line 1: .*banner"),
        (
            "m.mtx",
            "%%MatrixMarket matrix array real general\n1 1\n2\n",
            "line 1: expected a sparse matrix",
        ),
        ("m.mtx", SYMMETRIC.replace("4 2 1", "5 2 1"), "line 6: .*from 1 up to"),
        ("m.mtx", SYMMETRIC.replace("1 1 0", "1 x 0"), "line 5: expected a row, a column"),
        ("m.mtx", SYMMETRIC.replace("1 1 0", "1 1.5 0"), "line 5: .*whole numbers"),
        ("m.mtx", SYMMETRIC.replace("4 4 3", "4 x 3"), "line 3: .*rows, columns and entries"),
        ("m.mtx", SYMMETRIC.replace("4 4 3", "4 4 5"), "line 6: .*ends after 3 of 5 entries"),
        ("m.mtx", SYMMETRIC.replace("4 4 3", "4 4 999999999999"), "line 6: .*ends after 3 of"),
        ("m.mtx", SYMMETRIC[: SYMMETRIC.index("4 4 3")], "line 1: .*rows, columns and entries"),
        ("a.json", '{"ids": [5], "mask": [1]}', "choose one key with --column: ids, mask"),
        ("a.json", '[{"item": 5}, {"item": null}]', "entry 2: 'None' is not a whole number"),
        ("a.json", '{"item": [1.23457e+06]}', "entry 1: .* lost its last digits"),
        ("a.json", "[1, true]", "line 1: 'true' is not a whole number"),
        ("a.jsonl", '{"a": 1}\n\n{"a": }\n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"a": 1}\n{"b": "x"}\n', "line 2: it has no 'a'"),
        ("a.npy", saved(np.float32([1, 2**24 + 1])), "element 1: .* lost digits as a float32"),
        ("a.npy", saved(np.float16([4100])), "element 0: .* lost digits as a float16"),
        ("a.npy", saved(np.uint64([2**63])), "element 0: 9223372036854775808 does not fit"),
        ("a.npz", archive(a=[1], b=[2]), "choose one array with --column: a, b"),
        ("a.npz", archive(a=[1])[:-30], "archive is damaged"),
        ("a.npz", archive(a=np.array([None])), "Object arrays"),
        ("a.npz", archive(format="csr", shape=[1, 2], data=[1]), "damaged.*indices"),
        ("a.xlsx", zipped("xl/workbook.xml"), "save it as CSV"),
        ("a.parquet", parquet(a=[1], b=[[2]]), "choose one column with --column: a, b"),
        ("a.parquet", parquet(a=[[1, None]]), "column has empty cells"),
        ("a.parquet", parquet(a=["x"]), "'x'"),
        ("a.parquet", parquet(a=[1])[:-9], "Parquet file cannot be read"),
        ("a.pt", b"\x80\x02", r"PyTorch.*numpy\.save\(.*torch\.load\('.*a\.pt'"),
        ("a.bin", zipped("a/data.pkl"), "PyTorch"),
        ("a.bin", b'\x40\0\0\0\0\0\0\0{"ids":', r"safetensors\.numpy\.load_file"),
        ("a.txt", "<!DOCTYPE html>\n404\n", "web page"),
        *((f"a{suffix}", LFS, "Git LFS") for suffix in (".txt", ".npy", ".mtx", ".csv.gz")),
        ("s.json", '[\n{"pattern": [1]},\n]', "line 3: .*comma after the last item"),
        ("s.json", '{"a":' * 100_000, "nested too deeply"),
        ("s.json", '[{"pattern": [1]}, {"count": 1}]', "Spatter.*entry 2: it has no 'pattern'"),
        ("s.json", '[{"pattern": [1], "kernel": "gahter"}]', "did you mean 'gather'"),
        ("s.json", '[{"pattern": [1], "delta": null}]', "delta must be a whole number"),
        ("s.json", '[{"pattern": "MS1:8"}]', "not of the form MS1:length:positions:gaps"),
        ("s.json", '[{"pattern": "UNIFORM:1e12:1"}]', "at most 16,777,216 indices"),
        ("s.json", '[{"pattern": "LAPLACIAN:99:1:100"}]', "does not fit 32 bits"),
        ("s.json", '[{"pattern": [1], "count": NaN}]', "count must be a whole number"),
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
