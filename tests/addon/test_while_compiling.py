"""Blender's window while the solver is being compiled, and when it cannot be."""

from types import MethodType, SimpleNamespace

import bpy
import pytest

from overlay_reader import lines
from scene_builder import add, floor, joint, ragdoll
from tumble import addon
from tumble.addon import api
from tumble.addon.operators import problems, settle, takes
from tumble.addon.tools import background_bake
from tumble.addon.tools.live import mode, shared_run
from tumble.addon.tools.takes.making import take_steps
from tumble.addon.ui.bake import _draw_compiling
from tumble.solver.compiling import SWITCH, provider


class Frozen(Exception):
    """Something has begun to wait for the compile."""


@pytest.fixture
def hold(scene, monkeypatch):
    """Call it to begin a compile as in a window, and call what that returns to end it."""
    code = provider.code

    def freeze():
        raise Frozen

    def finish():
        monkeypatch.setattr(provider, "is_compiling", lambda: False)
        monkeypatch.setattr(provider, "code", code)

    def begin():
        changes = {"code": None, "calls_wait": False, "on_wait": freeze}
        for name, value in {**changes, "is_compiling": lambda: True}.items():
            monkeypatch.setattr(provider, name, value)
        return finish

    scene.frame_end = 4
    yield begin
    api.stop_live()


def panel():
    said = []
    column = SimpleNamespace(label=lambda text, **_: said.append(text))
    _draw_compiling(SimpleNamespace(column=lambda **_: column))
    return " ".join(said)


def test_the_panel_says_that_it_compiles_or_is_slow(hold, monkeypatch):
    assert panel() == ""
    hold()
    assert "Compiling" in panel()
    monkeypatch.setattr(provider, "is_compiling", lambda: False)
    assert "slowly" in panel()
    assert "Install" not in panel()
    monkeypatch.setattr(provider, "failure", "Install it")
    assert "Install it" in panel()
    assert provider.environment()[SWITCH] == "1"


def test_the_timer_lasts_only_while_the_add_on_is_enabled(hold):
    finish = hold()
    addon.unregister()
    addon.register()
    assert bpy.app.timers.is_registered(addon.tools._watch_compile)
    addon.unregister()
    assert not bpy.app.timers.is_registered(addon.tools._watch_compile)
    finish()
    addon.register()
    assert not bpy.app.timers.is_registered(addon.tools._watch_compile)


def test_setting_up_and_the_overlay_go_on_and_glue_shows_later(scene, hold):
    finish = hold()
    scene.tumble.overlay.show_glue = True
    first, second = add(), add(location=(1, 0, 0))
    api.glue([first, second])
    joint("HINGE", first, None, use_motor=True)
    ragdoll()

    assert {"awake", "joints"} <= set(lines())
    assert "glue" not in lines()
    finish()
    assert "glue" in lines()


def test_an_old_bake_can_be_checked_exported_and_cleared(scene, hold, tmp_path):
    add()
    api.bake(scene)
    hold()

    assert api.bake_status(scene) == "BAKED"
    assert bpy.ops.tumble.export(filepath=str(tmp_path / "clip.glb")) == {"FINISHED"}
    assert bpy.ops.tumble.clear_bake() == {"FINISHED"}


@pytest.mark.parametrize("work", [background_bake.bake_in_background, lambda s: take_steps(s, 1)])
def test_a_bake_or_a_take_says_why_it_waits_and_can_be_stopped(scene, hold, work):
    add()
    finish, stopped, steps = hold(), work(scene), work(scene)

    assert {next(each).text for each in (stopped, steps, steps)} == {"Waiting for the solver"}
    stopped.close()
    assert shared_run.simulator.worker is None
    assert api.bake_status(scene) == "NOT_BAKED"
    finish()
    assert list(steps)[-1].share == 1


def test_live_begins_when_the_compile_ends(scene, hold):
    add()
    finish = hold()
    api.start_live(scene)
    (preview := mode.preview_of(scene)).update(scene)

    assert preview.notice == "Waiting for the solver"
    assert shared_run.simulator.worker is None
    finish()
    api.wait_for_live(scene)
    assert preview.done == 4


@pytest.mark.parametrize(
    "kind",
    [
        *(settle.TUMBLE_OT_settle, problems.TUMBLE_OT_check, takes.TUMBLE_OT_keep_take),
        *(takes.TUMBLE_OT_save_shot, takes.TUMBLE_OT_bake_recording, takes.TUMBLE_OT_load_takes),
    ],
)
def test_a_click_that_needs_the_solver_at_once_is_put_off(hold, kind):
    said = []
    clicked = SimpleNamespace(report=lambda _, text: said.append(text), start=lambda _: "started")
    invoke, finish = MethodType(kind.invoke, clicked), hold()

    assert invoke(bpy.context, None) == {"CANCELLED"}
    assert "compiling" in said[0]
    finish()
    assert invoke(bpy.context, None) == "started"


@pytest.mark.parametrize("work", [api.bake, api.check, lambda s: api.settle(s, [s.objects[1]])])
def test_a_script_waits(scene, hold, work):
    floor()
    add(location=(0, 0, 1))
    hold()

    with pytest.raises(Frozen):
        work(scene)
