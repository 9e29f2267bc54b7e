"""Files that people take for index files, each refused with what to do about it."""

import re
from pathlib import Path

_PLACEHOLDERS = {
    rb"(\xef\xbb\xbf)?version https://(git-lfs|hawser)\.": "a Git LFS pointer: run git lfs pull",
    rb"(\.\./)*(\.git)?/annex/objects/": "a git-annex pointer: run git annex get",
    rb"(?i)\s*<(!doctype html|html)": "a web page: download the raw file",
}
_TORCH = (".pt", ".pth")
_LIBSVM = re.compile(r"[-+\d.,e]*(\s+qid:\d+)?(\s+(\d+:){1,2}[-+.\de]+)+\s*", re.IGNORECASE)


def refuse_foreign_bytes(start: bytes, path: Path) -> None:
    for pattern, advice in _PLACEHOLDERS.items():
        if re.match(pattern, start):
            raise ValueError(f"this is not the data, but {advice}")
    source, target = repr(str(path)), repr(str(path.with_suffix(".npy")))
    is_zip = start.startswith(b"PK\x03\x04")
    if path.suffix.lower() in _TORCH or (is_zip and b"/data.pkl" in start[:512]):
        line = f"numpy.save({target}, torch.load({source}, 'cpu', weights_only=True).numpy())"
        raise ValueError(f"this is a PyTorch file: convert it with {line}")
    if path.suffix.lower() == ".safetensors" or start[4:10] == b'\0\0\0\0{"':
        target = repr(str(path.with_suffix(".npz")))
        line = f"numpy.savez({target}, **safetensors.numpy.load_file({source}))"
        raise ValueError(f"this is a safetensors file: convert it with {line}")
    if start[257:262] == b"ustar":
        raise ValueError("this is an archive: unpack it")


def refuse_libsvm(lines: list[str], path: Path) -> None:
    """Its lines start with a label, which would pass for the only column of numbers."""
    if 2 * sum(bool(_LIBSVM.fullmatch(line)) for line in lines) >= max(len(lines), 1):
        source, target = repr(str(path)), repr(str(path.with_suffix(".npz")))
        line = f"scipy.sparse.save_npz({target}, sklearn.datasets.load_svmlight_file({source})[0])"
        raise ValueError(f"this is libsvm's format: convert it with {line}")
