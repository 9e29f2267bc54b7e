"""Files that people take for index files, each refused with what to do about it."""

import re
from collections.abc import Collection
from pathlib import Path

_TORCH = (
    "a PyTorch file: convert it with "
    "numpy.save('ids.npy', torch.load({!r}, 'cpu', weights_only=True).numpy())"
)
_SAFETENSORS = (
    "a safetensors file: convert it with "
    "numpy.savez('ids.npz', **safetensors.numpy.load_file({!r}))"
)
_BY_START = {
    rb"(\xef\xbb\xbf)?version https://(git-lfs|hawser)\.": "a Git LFS pointer: run git lfs pull",
    rb"(\.\./)*(\.git)?/annex/objects/": "a git-annex pointer: run git annex get",
    rb"(?i)\s*<(!doctype html|html)": "a web page: download the raw file",
    rb"(?s).{257}ustar": "an archive: unpack it",
    rb"(?s)PK\x03\x04.{,500}/data\.pkl": _TORCH,
    rb'(?s).{4}\0{4}\{"': _SAFETENSORS,
}
_BY_NAME = {".pt": _TORCH, ".pth": _TORCH, ".safetensors": _SAFETENSORS}
_LIBSVM = re.compile(r"[-+\d.,e]*(\s+qid:\d+)?(\s+(\d+:){1,2}[-+.\de]+)+", re.IGNORECASE)


def refuse_foreign(start: bytes, path: Path) -> None:
    matches = (advice for pattern, advice in _BY_START.items() if re.match(pattern, start))
    if advice := next(matches, _BY_NAME.get(path.suffix.lower())):
        raise ValueError(f"this is {advice.format(str(path))}")


def refuse_libsvm(lines: Collection[str], path: Path) -> None:
    """Its lines start with a label, which would pass for the only column of numbers."""
    if 2 * sum(bool(_LIBSVM.fullmatch(line)) for line in lines) >= max(len(lines), 1):
        matrix = f"sklearn.datasets.load_svmlight_file({str(path)!r})[0]"
        raise ValueError(f"this is libsvm: convert it with scipy.sparse.save_npz('ids', {matrix})")
