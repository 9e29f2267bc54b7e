import bz2
import gzip
import lzma
import tracemalloc

import pytest

from veclane.workloads import lines, numbers
from veclane.workloads.files import read_workload
from veclane.workloads.method import Method

INDICES = [5, 1234, 0, 77]


@pytest.fixture
def read(tmp_path):
    def read(name, content, column=None, length=None):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_workload(path, Method(length), column)

    return read


def indices(workload):
    [window] = workload.samples["gather"].windows
    return window.indices.tolist()


@pytest.mark.parametrize("name", ["list.txt", "LIST.CSV"])
@pytest.mark.parametrize(
    "content",
    [
        "5\n1234\n0\n77",
        "5\r\n1234\r\n\r\n0\r\n77\r\n" + " " * 99 + "\x1a",
        "5\r1234\r0\r77\r",
        "\ufeff  5\n1234 \n\t0\n+77\n\n",
        "# by a program\n5\n1234  # the second\n% more\n0\n77\n",
        "Top 100 tokens\n\nindex\n5\n1234\n0\n77\n",
        "5.000000000000000000e+00\n1.234000000000000000e+03\n0.0\n77.\n",
        "5.000\n1234.000\n0.000\n77.000\n",
        'index\n5\n"1,234"\n0\n77\n',
        '"5"\n="1234"\n\'0\n0x4D\n',
        "5 1234 0 77\n",
        "5, 1234, 0, 77,\n",
        "5,\n1234,\n0,\n77\n",
        "5 1234 0\n77\n",
        "[5, 1234,\n 0, 77]\n",
        "array([[   5, 1234],\n       [   0,   77]], dtype=int32)\n",
        "[np.int64(5), np.int64(1234), np.int64(0), np.int64(77)]\n",
        "\nids = tensor([5, 1234, 0, 77], device='cuda:0', dtype=torch.int32)\n",
        "[1]    5 1234\n[3]    0   77\n",
        "[[5]\n [1234]\n [0]\n [77]]\n",
        "indices: [5, 1234, 0, 77]\n",
        "input_ids tensor([5, 1234, 0, 77])\n",
        "int idx[] = {5, 1234, 0, 77};\n",
        "#include <stdint.h>\nconst int32_t idx[2][2] = {{5, 1234},\n  {0, 77}};\n",
        "std::vector<int> idx{5, 1234, 0, 77};\n",
        "uint32_t idx[] =\n{\n 5u, 1234UL, /* a */\n 0, 77, // b\n};\n",
        "{'ids': [5, 1234, 0, 77]}\n",
        "Indices of layer 3\n5 1234 0 77\n",
        "text,id\nnote: [1] x,5\n[1] y,1234\nBob (2),0\n(,77\n",
        "ids <- c(5, 1234, 0, 77)\n",
        "> ids\n[1]    5 1234    0   77\n",
        "12:00:01 INFO [3] ids: ['5', '1234', '0', '77']\n",
        "step 1: [5]\nstep 2: [1234, 0, 77]\n",
        "# by a program\n[5, 1234, 0, 77]\n",
        "tf.Tensor([5 1234 0 77], shape=(4,), dtype=int32)\n",
        "ids: 5, 1234, 0, 77\n",
        "5 1234\n0\n77\n",
        "5\n1234, 0\n77\n",
        "token,id\n##ing,5\nthe,1234\n##s,0\nof,77\n",
        'token,id\n"##ing\nand more",5\nthe,1234\nor,0\nof,77\n',
        'Report\n""\nitem\n5\n1234\n0\n77\n',
        "##ing,5\nthe,1234\n##s,0\nof,77\n",
        "My report\t\n\t\ntoken\tid\nto\t5\n##ing\t1234\nor\t0\nof\t77\n",
        "My report\n\ntoken id\nto 5\nbe 1234\nor 0\nof 77\n",
        "token id\n# 5\n% 1234\nthe 0\nof 77\n",
        "token,id\n# saved in May, 2024\nto,5\nbe,1234\nor,0\nnot,77\n",
        "colour,id\n#f00,5\n#0f0,1234\n#00f,0\n#fff,77\n",
        "#,id\n1,5\n2,1234\n3,0\n4,77\n",
        "ids[0]\n5\n1234\n0\n77\n",
        "```text\n5\n1234\n0\n77\n```\n",
        ",0\n0,5\n1,1234\n2,0\n3,77\n",
        ",token\n0,5\n1,1234\n2,0\n3,77\n",
        "word,token\nto,5\nbe,1234\n#or,0\nnot,77\n",
        "5\n1234\n0\n77\n".encode("utf-16"),
        "5\n1234\n0\n77\n".encode("utf-16-le"),
        "numéro\n5\n1234\n0\n77\n".encode("cp1252"),
        gzip.compress(b"5\n1234\n0\n77\n"),
        bz2.compress(b"5\n1234\n0\n77\n", 1),
        lzma.compress(b"5\n1234\n0\n77\n"),
    ],
    ids=lambda content: ascii(content)[:24] if isinstance(content, str) else "bytes",
)
def test_a_list_as_people_save_it(read, name, content):
    assert indices(read(name, content)) == INDICES


@pytest.mark.parametrize("column", ["item id", "ITEM_ID", "2"])
@pytest.mark.parametrize(
    "content",
    [
        "user,item id,price\n1,5,0.5\n2,1234,1\n3,0,2\n4,77,3\n",
        "user;Item ID;price\n1;5;0,5\n2;1234;1,0\n;;\n3;0;2,5\n4;77;3,5\n",
        "sep=;\nuser;item id;price\n1;5;0,5\n2;1234;1\n3;0;2\n4;77;3\n",
        "Sales, 2024\n\nuser\titem id\tprice\n1\t5\t1\n2\t1,234\t1\n3\t0\t2\n4\t77\t3\n",
        'user,item id,note\n1,5,"a,\nb"\n2,1234,\n3,0,x\n4,77,y\nTotal,1316,\n',
        'user "item id" price\n1 5 1\n2 1234 1\n3 0 2\n4 77 3\n',
        "user,item id,price\nx,5\ny,1234,1\nz,0,2\nw,77,3\n",
        "#,item id\n1,5\n2,1234\n3,0\n4,77\n",
        "# user item_id\n1 5\n2 1234\n3 0\n4 77\n",
        "user::item id::time\n1::5::978300760\n1::1234::9\n2::0::9\n2::77::9\n",
        'tags,item id\n"[1, 2]",5\n[3],1234\n[],0\n[],77\n',
        "2024,item id\n1,5\n2,1234\n3,0\n4,77\n",
        "# user,item id\n1,5\n2,1234\n3,0\n4,77\n",
        "user,item id\n1,5\n2,1234\nuser,item id\n3,0\n4,77\nExported by the shop\n",
        " user | item id\n------+--------\n 1 | 5\n 2 | 1234\n 3 | 0\n 4 | 77\n(4 rows)\n",
    ],
    ids=lambda content: ascii(content)[:24],
)
def test_a_column_of_a_table(read, content, column):
    assert indices(read("table.csv", content, column)) == INDICES


@pytest.mark.parametrize(
    ("content", "column", "expected", "notes"),
    [
        ("1 2 3 4\n5 6 7 8\n", None, [*range(1, 9)], ["all of an array of shape (2, 4)"]),
        ("[5]\n[1, 2]\n[3]\n", None, [5, 1, 2, 3], ["rows hold several numbers"]),
        ("5,1234\n0,77\n", "all", INDICES, ["every cell of a table of 2 columns"]),
        ("id,2024\n1,5\n2,7\n", "2024", [5, 7], ["column 2 ('2024')"]),
        ("0,1\n9,5\n", "2", [1, 5], ["column 2 of a table of 2 columns"]),
        ("Sales\nid,n\n1,5\n2,7\nTotal,12\n", "n", [5, 7], ["'n'", "line 1", "line 5"]),
        ("w,n\ntotal,5\nof,7\n", None, [5, 7], ["'n'"]),
        ("Graph\t\n# From\tTo\n0\t5\n0\t9\n", "To", [5, 9], ["column 2", "line 1"]),
        ("1::1193::5\n1::661::3\n", "2", [1193, 661], ["column 2"]),
        ("# FromNodeId\tToNodeId\n0\t5\n0\t9\n", "ToNodeId", [5, 9], ["column 2"]),
        ("ids = array([[5, 17],\n  [3, 4]], dtype=int8)\n", "2", [17, 4], ["column 2"]),
        ("[(np.int64(5), np.int64(17)), (np.int64(3), np.int64(4))]", "2", [17, 4], ["column 2"]),
        (
            "tensor([[0, 0, 1],\n  [5, 9, 2]])\n",
            "2",
            [5, 9, 2],
            ["row 2 of an array of shape (2, 3)"],
        ),
        ("0," * 9 + "0\n" + "7," * 9 + "7\n", "2", [7] * 10, ["row 2"]),
        ("[5, 17]\n", "2", [5, 17], ["--column 2 was not used"]),
        ("5\n17\n", "item", [5, 17], ["--column item was not used"]),
        ("ff\n5\n17\n", "ff", [5, 17], ["title"]),
        ("a,b\n1,2\n#3,4\n5,6\n", "b", [2, 6], ["'b'", "for comments"]),
        ("a,b\nx,2\n# y,4\n#z,6\n", "b", [2, 6], ["'b'", "for comments"]),
        ('input_ids,label\n"[101, 7592, 102]",1\n[],0\n', "input_ids", [101, 7592, 102], ["1"]),
        ("ids\tlabel\n[101 7592]\t1\n[102]\t0\n", "ids", [101, 7592, 102], ["1"]),
        ('text,ids\nhi,"101,759"\nho,"1,2,3"\n', None, [101, 759, 1, 2, 3], ["'ids'"]),
        ("text;ids\nhi;101 7592\nho;3\n", None, [101, 7592, 3], ["'ids'"]),
        ('ids\n"[1, 2]"\n"[3, 4]"\n', "ids", [1, 2, 3, 4], ["title", "shape (2, 2)"]),
        ("1.234567000000000000e+06\n1e+05\n1.20e+01\n", None, [1234567, 100000, 12], []),
        ("1e3\n2.5e6\n1e+06\n", None, [1000, 2500000, 1000000], []),
        ("00042\n00017\n00300\n", None, [42, 17, 300], []),
        ("1\t2\t3\t4\t5\n" * 3, None, [1, 2, 3, 4, 5] * 3, ["shape (3, 5)"]),
        ("1, 2, 3, 4,\n5, 6, 7, 8,\n", None, [*range(1, 9)], ["shape (2, 4)"]),
        ('n\n"1,000"\n"2,000"\n', None, [1000, 2000], ["title"]),
        ("addr[31:0],op\n0x10,R\n0x20,W\n", None, [16, 32], ["'addr[31:0]'"]),
        ("w,n\n1,5\n#,6\n##s,7\na,8\nb,9\n", "n", [5, 6, 7, 8, 9], ["'n'"]),
        ('n\n"1,234.00"\n5.00\n', None, [1234, 5], ["title"]),
        ("101 202 303 404\n" * 2, None, [101, 202, 303, 404] * 2, ["shape (2, 4)"]),
        ("ids:\n1 2 3 4 5\n6 7\n", None, [*range(1, 8)], ["title", "several numbers"]),
        ("id\n0010\n0020\n", None, [10, 20], ["title"]),
        ("".join(f"{n:04}\n" for n in range(40)), None, [*range(40)], []),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_what_was_read_is_noted(read, content, column, expected, notes):
    workload = read("table.dat", content, column)
    assert indices(workload) == expected
    assert len(workload.notes) == len(notes)
    assert all(part in note for part, note in zip(notes, workload.notes, strict=True))


@pytest.mark.parametrize(
    ("template", "separator"),
    [
        ("{}", "\n"),
        ("{}", " "),
        ("[{}]", ", "),
        ("ids = [[{}]] # 1 2", "],\n["),
        ("w,n\nx,{}", "\nx,"),
    ],
)
def test_a_file_of_many_pieces(read, monkeypatch, template, separator):
    monkeypatch.setattr(lines, "PIECE", 128)
    values = list(range(0, 700_000, 997))
    content = template.format(separator.join(map(str, values)))
    assert indices(read("long.txt", content)) == values
    with pytest.raises(ValueError, match=f"line {content.count(chr(10)) + 1}: '69x'"):
        read("long.txt", content.replace(str(values[-1]), "69x"))


@pytest.mark.parametrize("separator", ["\n", ", "])
@pytest.mark.parametrize("length", [None, 100])
def test_memory_does_not_grow_with_the_file(read, monkeypatch, separator, length):
    monkeypatch.setattr(lines, "PIECE", 1 << 12)
    monkeypatch.setattr(numbers, "_BATCH", 1 << 10)

    def peak(count):
        content = (f"123456{separator}" * count).encode()
        tracemalloc.start()
        try:
            read("long.txt", content, length=length)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # What the strings of the extra 60,000 numbers would take is 3.8 MB.
    assert peak(100_000) - peak(40_000) < 1_500_000


def test_a_file_of_text_is_refused_from_its_first_lines(read):
    with pytest.raises(ValueError, match="no indices in it: line 200 has 'u_x,item_y'"):
        read("text.csv", "user,item\n" + "u_x,item_y\n" * 400_000)


def test_only_the_start_is_read(read):
    assert indices(read("long.txt", "5\n1234\n0\n77\n" + "1\n" * 999 + "x", length=4)) == INDICES


def test_negative_indices_are_padding(read):
    padded = read("padded.txt", "3\n-1\n-1\n")
    assert indices(padded) == [3, -1, -1]
    assert padded.notes == ("2 negative indices run as padding, which is out of bounds",)


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("", None, "the file is empty"),
        ("index\n", None, "no indices in it: line 1 has 'index'"),
        ("1\n\n2\nabc\n", None, "line 4: 'abc' is not a whole number"),
        ("12x\n1\n2\n", None, "line 1: '12x' is not a whole number"),
        ("NaN\n1\n2\n", None, "line 1: 'NaN' is not a whole number"),
        ("1\n#DIV/0!\n2\n", None, "line 2: '#DIV/0!' is not a whole number"),
        ("1\n2.5\n", None, "line 2: '2.5' is not a whole number"),
        ("1\n4294967296\n", None, "line 2: index 4294967296 does not fit 32 bits"),
        ("1\n1.234\n", None, "line 2: '1.234' is a fraction or has a thousands separator"),
        ("1\n1,234\n7\n", None, "line 2: '1,234' may be one number or several"),
        ("[1 2 ... 9]", None, r"line 1: '\.\.\.' is not a whole number"),
        ("a,b\n1,2\n3,4\n", None, "choose a column with --column: a, b"),
        ("1,2\n3,4\n", None, "choose a column with --column: 1 to 2, or all"),
        ("user,item\n1,2\n", "itme", "did you mean 'item'"),
        ("a,a\n1,2\n", "a", "several columns are called 'a'"),
        ("a,b\n1,2\n", "0", "numbered 1 to 2"),
        ("a,b\n1,2\n3,\n", "b", "line 3: the index is missing"),
        ("a,b\n1,2\n3,4\n5", "b", "line 4: the index is missing"),
        ('item\n5\n""\n3\n', None, "line 3: the index is missing"),
        ('item\n""\n5\n3\n', "item", "line 2: the index is missing"),
        ("a,b,c\nx,2\ny,5,6\nz,8,9\n", "c", "line 2: the index is missing"),
        ("a,b,c\nx, jr,2,3\ny,5,6\nz,8,9\n", "b", "line 2: it has 4 cells"),
        ("ids: [5, 17, 3]\nmask: [1, 1, 1]\n", None, "line 2: 'mask:.* starts another list"),
        ("ids: [5, 17, 3]\ncount: 3\n", None, "line 2: 'count:' is outside the list"),
        ("ids: [nan, 17, 3]\n", None, "line 1: 'nan' is not a whole number"),
        ("batch 0 [5, 17, 3]\n", None, "line 1: 'batch' is not a whole number"),
        ("1::1193::5\n1::661::3\n", None, "--column: 1 to 3"),
        ("1^2\n", None, "line 1: '1\\^2' is not a whole number"),
        ("-1\n2147483648\n", None, "no 32-bit type holds both"),
        ("a,b\nx,n/a\ny,2\n", "b", "line 2: 'n/a' is not a whole number"),
        ("a,b\n1,2\n3,4\n5,6,000\n", "b", "line 4: it has 3 cells"),
        ('a,b,c\n1,2,x\n3,4,"y\n5,6,z\n', "b", "line 3: a quotation mark is never closed"),
        (b"\x89PNG\r\n\x1a\n\0\0\x01", None, "binary file"),
        ('input_ids,label\n"[101, 7592]",1\n', None, "choose a column .*input_ids, label"),
        ('"[101, 7592]",1\n"[5]",0\n', None, "choose a column with --column: 1 to 2, or all"),
        ("[101, 7592],1\n[5],0\n", None, "line 1: '1' is outside the list"),
        ("ids,label\n101 7592,1\n", None, "choose a column"),
        ("addr,size\n001f,4\n00a0,4\n", None, "choose a column"),
        ("1 3:0.5 17:1.0\n", None, "libsvm.*load_svmlight_file"),
        ("+1 qid:3 1:1\n-1 qid:3 2:1e-3 # a\n", None, "libsvm"),
        ("1\n1.23457e+06\n", None, r"line 2: '1.23457e\+06' lost its last digits"),
        ("id,n\n1,1.23457E+09\n", "n", "line 2: .* lost its last digits"),
        ("id;n\n1;1,23E+05\n", "n", "line 2: .* lost its last digits"),
        ("tensor([1.2346e+06, 5.0000e+00])", None, "line 1: .* lost its last digits"),
        ("1.23457e6\n", None, "line 1: .* lost its last digits"),
        ("0000\n0010\n001f\n", None, "line 3: '001f' .*hexadecimal"),
        ("0000\n0010\n0020\n", None, "line 1: these may be hexadecimal"),
        ("0000 0010 0020\n", None, "line 1: these may be hexadecimal"),
        ("# From\tTo\nabout 0\t5\n0\t9\n1\t2\n", "To", "line 2 may be a header or a bad row"),
        ("id,n\n-,$\n1,5\n", "n", r"line 2: '\$' is not a whole number"),
        ("0 [5, 17, 3]\n1 [2, 3, 4]\n", None, "line 1: .* is not a whole number"),
        ("ff\n10\n20\n", None, "line 1: 'ff' .*hexadecimal"),
        ("R 1f\nW 20\nR 30\n", None, "line 1: '1f' .*hexadecimal"),
        ("10\n01e2\n", None, "line 2: '01e2' .*hexadecimal"),
        ("@0100\n10\n20\n", None, "line 1: '@0100' is not a whole number"),
        ("5\n1 234\n", None, "line 2: '1 234' may be one number or several"),
        ("item\n5\n6\n", "user", "unknown column 'user'"),
        ("5\n6\n", "2", "numbered 1 to 1"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n" + "1 2 3\n" * 9, "b", "line 3: it has 2 cells"),
        ("[null, 17, 3]", None, "line 1: 'null' is not a whole number"),
        ("[Infinity, 17, 3]", None, "line 1: .* is not a whole number"),
        ("[NaN, 17, 3]", None, "line 1: .*NaN' is not a whole number"),
        ("[5, 17,\n3", None, "line 2: the file ends inside a list"),
        ("(2,)\n[5 17]\n", None, "line 2: .* starts another list"),
        ("[[1]]\n[1] 5 17\n", None, "line 2: '5' is outside the list"),
        (gzip.compress(b"1\n" * 99)[:-9], None, "damaged or cut short"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_a_bad_file_is_named_with_its_line_and_cause(read, content, column, message):
    with pytest.raises(ValueError, match=rf"bad\.csv: .*{message}"):
        read("bad.csv", content, column)


@pytest.mark.parametrize(
    "content",
    [
        "# Directed graph\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n0\t5\n0\t9\n",
        "0 5\n0 9\n",
        "% sym weighted\n0 5 1\n0 9 2\n",
        "0 5 0.5 100\n0 9 1.5 200\n",
        "0\t5\t3\t881250949\n0\t9\t3\t891717742\n",
        "0 5 {}\n0 9 {}\n",
    ],
    ids=["SNAP", "bare", "KONECT", "weights and times", "MovieLens", "NetworkX"],
)
def test_an_edge_list_needs_a_column(read, content):
    with pytest.raises(ValueError, match="choose a column with --column"):
        read("edges.txt", content)
    assert indices(read("edges.txt", content, "2")) == [5, 9]
