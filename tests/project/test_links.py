"""The manual's links lead somewhere, and all of it can be reached."""

import re

import pytest

import manual
from checkout import ROOT, source_files


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in manual.links(page)
        if not path.exists() or (anchor and anchor not in manual.anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *pages = manual.PAGES
    assert set(pages) <= {path for path, _ in manual.links(readme)}


def test_every_picture_is_shown():
    shown = {path for page in manual.PAGES for path, _ in manual.links(page)}
    assert set((ROOT / "docs" / "images").glob("[!.]*")) <= shown


def test_the_manual_lists_every_sample():
    text = (ROOT / "docs" / "samples.md").read_text(encoding="utf-8")
    samples = [path.name for path in (ROOT / "sample_blends").glob("*.blend")]
    assert [name for name in samples if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", ["architecture.md", "compiled-core.md"])
def test_the_files_that_the_tour_names_exist(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    named = re.findall(r"`([\w/]+\.py|(?:solver|addon)/[\w/]+)`", text)
    paths = [f"/{path}/" for path in source_files("solver", "addon", "tests")]

    assert len(named) > 5
    assert [name for name in named if not any(f"/{name}/" in path for path in paths)] == []
