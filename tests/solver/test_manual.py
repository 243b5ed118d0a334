"""The manual's examples run, in order, and their assertions hold."""

import pytest

import manual

PAGES = [page for page in manual.PAGES if page.name.startswith("solver")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_solver_pages_examples(page):
    examples = manual.examples(page)
    assert examples
    exec("\n".join(examples), {})
