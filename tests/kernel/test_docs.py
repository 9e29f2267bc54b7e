import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "kernels.md"


def test_the_examples_in_the_manual_hold():
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert examples
    assert all("assert" in example for example in examples)
    exec("\n".join(examples), {})
