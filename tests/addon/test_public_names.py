"""What the manual shows and what files store stays as it is: see public_names.txt."""

import runpy
from pathlib import Path

import pytest

from checkout import ROOT
from tumble import solver
from tumble.addon import api

PINNED = set(Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8").splitlines())
TOOL = runpy.run_path(str(ROOT / "tools" / "public_names.py"))


def public_lines():
    return TOOL["lines"](TOOL["manual_words"]().__contains__)


def lost_lines():
    """A name that the manual has once shown must work, whether it still shows it or not."""
    return PINNED - TOOL["lines"](TOOL["everything"])


def test_no_public_name_is_removed_or_changed():
    assert sorted(lost_lines()) == []


def test_every_public_name_is_pinned():
    assert sorted(public_lines() - PINNED) == [], "`make names` adds them"


@pytest.mark.parametrize(
    ("owner", "name", "other", "lost"),
    [
        (api, "is_baked", lambda world: None, "api.is_baked(0: scene)"),
        (solver, "State", solver.DofMode, "solver.State.ASLEEP = 2"),
    ],
)
def test_a_change_is_noticed(monkeypatch, owner, name, other, lost):
    monkeypatch.setattr(owner, name, other)
    assert lost in lost_lines()


def test_only_what_is_shown_or_stored_is_public(monkeypatch):
    monkeypatch.setattr(api, "not_in_the_manual", print, raising=False)
    text = "\n".join(public_lines())

    for private in ("not_in_the_manual", "ops.hold_window", "active_bone_index", "filter_glob"):
        assert private not in text
    # Saved but never shown, keyed but never saved, and returned but never named.
    for public in ("Object.tumble.stash.is_set", "joint.lower_travel", "api.Impact.impulse"):
        assert public in text
