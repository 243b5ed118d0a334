"""The manual's shell examples work.

Those that would install something or reach another machine are only checked against their program's
own arguments. test_extension.py, test_install.py and test_cluster.py run the like of them.
"""

import importlib
import json
import re
import shutil
import tomllib
import zipfile
from pathlib import Path

import bpy
import pytest

import falling_cube
import manual
from checkout import ROOT
from tumble.cli.main import build_parser

PAGES = [page for page in manual.PAGES if manual.commands(page, "tumble")]


def lines_of(program):
    lines = [words[1:] for page in manual.PAGES for words in manual.commands(page, program)]
    assert lines
    return lines


def expanded(words):
    """As a shell would pass them."""
    return [
        match
        for word in words
        for match in (sorted(map(str, Path().glob(word))) if "*" in word else [word])
    ]


@pytest.fixture
def files(cube_scene):
    """The .blend files and the bodies that the examples name."""
    falling_cube.build(frames=60)
    bpy.data.objects["Cube"].name, bpy.data.objects["Floor"].name = "Ball", "Basket"
    shot = falling_cube.save(Path("shot.blend").resolve())
    Path("scenes").mkdir()
    for name in ("-a.blend", "scenes/one.blend", "scenes/two.blend"):
        shutil.copy(shot, name)
    for obj in bpy.data.objects:
        obj.select_set(False)
    bpy.ops.tumble.add_ragdoll(location=(5, 0, 1))
    falling_cube.save(Path("figure.blend").resolve())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(page, files, tumble):
    for _, command, *words in manual.commands(page, "tumble"):
        if "--scheduler" in words:
            assert build_parser().parse_args([command, *words]).scheduler
            continue
        status, printed, errors = tumble(command, "--json", *expanded(words))
        assert (status, errors, json.loads(printed)["ok"]) == (0, "", True), words

    said = re.findall(r"# writes (\S+)", "".join(manual.examples(page, "sh")))
    assert [name for name in said if not Path(name).is_file()] == []


def test_no_example_is_of_a_kind_that_goes_unchecked():
    programs = {words[0] for page in manual.PAGES for words in manual.commands(page)}
    assert programs <= {"tumble", "make", "pip", "dask", "blender", "python3"}


def test_every_script_exists():
    assert [name for name, *_ in lines_of("python3") if not (ROOT / name).is_file()] == []


def test_every_make_target_exists():
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    targets = {*re.findall(r"^([\w-]+):", makefile, re.MULTILINE), "test-4.2"}
    text = "".join(page.read_text(encoding="utf-8") for page in manual.PAGES)
    named = {*re.findall(r"`make ([\w.-]+)", text), *(words[0] for words in lines_of("make"))}
    assert named <= targets


def test_every_extra_exists():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    text = "".join(page.read_text(encoding="utf-8") for page in manual.PAGES)
    named = ",".join(re.findall(r'"\.\[([\w,]+)\]"', text)).split(",")
    assert set(named) <= set(project["optional-dependencies"])


def test_dask_takes_its_arguments():
    for command, *words in lines_of("dask"):
        program = importlib.import_module(f"distributed.cli.dask_{command}").main
        assert program.make_context(command, words).params["preload_argv"] == ()


def test_the_shot_written_by_hand_runs(tumble, tmp_path):
    (text,) = manual.examples(ROOT / "docs" / "formats.md", "json")
    with zipfile.ZipFile(tmp_path / "hand.tumble", "w") as archive:
        archive.writestr("shot.json", text)

    assert tumble("run", tmp_path / "hand.tumble")[0] == 0
    assert '"Ball"' in tumble("info", tmp_path / "hand.npz")[1]
