"""What differs on Windows: how paths are read, and how its spreadsheets read text."""

from functools import partial
from pathlib import PureWindowsPath
from types import SimpleNamespace

import bpy
import pytest

from scene_builder import add, floor
from tumble.addon import api
from tumble.addon.blender import file_paths
from tumble.addon.operators import export, takes


class WindowsPath(PureWindowsPath):
    def is_dir(self):
        assert not self.drive.startswith("\\\\"), "this would wait for the network"
        return False


@pytest.fixture
def on_windows(tmp_path, monkeypatch):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    for module in (file_paths, export, takes):
        monkeypatch.setattr(module, "Path", WindowsPath)


@pytest.mark.parametrize(
    "name", ["//shot", "//out/shot", "//out\\shot", "//..\\a.b\\shot", "C:\\shot"]
)
def test_a_name_gets_its_ending_wherever_it_is(on_windows, name):
    match = partial(export.match_ending, endings=export.FORMATS)
    assert match(name, "GLB", chosen=False) == (f"{name}.glb", "GLB")
    assert match(f"{name}.fbx", "GLB", chosen=False) == (f"{name}.fbx", "FBX")
    assert match(f"{name}.fbx", "GLB", chosen=True) == (f"{name}.glb", "GLB")
    for operator, ending in (
        (export.TUMBLE_OT_export_events, ".csv"),
        (takes.TUMBLE_OT_save_shot, ".tumble"),
    ):
        browser = SimpleNamespace(**vars(operator), filepath=name, format="CSV", _shown="CSV")
        assert [operator.check(browser, None) for _ in range(2)] == [True, False]
        assert browser.filepath == name + ending


def test_a_csv_says_that_it_is_utf_8_and_a_json_does_not(scene, tmp_path):
    floor()
    add(location=(0, 0, 1), name="Würfel 箱")
    api.bake(scene)
    for ending, start in ((".csv", b'\xef\xbb\xbf"kind"'), (".json", b"{")):
        api.export_events(scene, path := tmp_path / f"events{ending}")
        assert path.read_bytes().startswith(start)
        assert "Würfel 箱".encode() in path.read_bytes()
