"""The manual's examples run, in order, and their assertions hold."""

import re
from pathlib import Path


def test_the_solver_pages_examples():
    page = (Path(__file__).parents[2] / "docs" / "solver.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) >= 6
    exec("\n".join(examples), {})
