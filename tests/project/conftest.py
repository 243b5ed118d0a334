import pytest

import falling_cube
from tumble import addon


@pytest.fixture
def cube_scene(tmp_path, monkeypatch):
    """The falling cube, open in bpy and not yet saved, with an empty current folder."""
    monkeypatch.chdir(tmp_path)
    addon.register()
    falling_cube.build()


@pytest.fixture
def shot(cube_scene, tmp_path):
    return falling_cube.save(tmp_path / "shot.blend")
