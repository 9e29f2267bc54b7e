import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["kernels.md", "ops.md", "tutorial-simulate.md"])
def test_the_examples_in_the_manual_hold(page):
    assert examples(page) and all("assert" in example for example in examples(page))
    exec("\n".join(examples(page)), {})


def test_the_tutorials_wrong_index_gives_the_message_that_it_shows():
    code = examples("tutorial-simulate.md")[0].replace("999", "1000")
    [shown] = re.findall(r"```text\n(.*?)```", (DOCS / "tutorial-simulate.md").read_text(), re.S)
    with pytest.raises(IndexError) as caught:
        exec(
            compile(code.replace("run(kernel", "run(kernel, backend='model'"), "lookup.py", "exec"),
            {},
        )
    assert str(caught.value).splitlines()[0] == " ".join(shown.split())
