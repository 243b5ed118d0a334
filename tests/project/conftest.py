import importlib
import re

import pytest

import falling_cube
from checkout import ROOT
from tumble import addon
from tumble.cli.main import main


@pytest.fixture
def cube_scene(tmp_path, monkeypatch):
    """The falling cube, open in bpy and not yet saved, with an empty current folder."""
    monkeypatch.chdir(tmp_path)
    addon.register()
    falling_cube.build()


@pytest.fixture
def shot(cube_scene, tmp_path):
    return falling_cube.save(tmp_path / "shot.blend")


@pytest.fixture
def tumble(capfd):
    """Run a command line. Returns its status and all that reached the two streams."""

    def run(*arguments):
        capfd.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def refused(tumble, tmp_path):
    """Run a command line that must fail in one line and change no file. Returns the line."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(*arguments, status=1):
        before = files()
        outcome = tumble(*arguments)
        assert outcome[:2] == (status, "")
        assert re.fullmatch(r"tumble: error: .+\n", outcome[2])
        assert files() == before
        return outcome[2]

    return run


@pytest.fixture
def tools(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return map(importlib.import_module, ("build_zip", "wheels"))
