"""The manual's examples run, in order, and their assertions hold."""

import re
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("name", "count"), [("solver.md", 6), ("solver2d.md", 4), ("solver-characters.md", 2)]
)
def test_the_solver_pages_examples(name, count):
    page = (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) >= count
    exec("\n".join(examples), {})
