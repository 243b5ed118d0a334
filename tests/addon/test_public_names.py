"""What scripts and saved files rely on stays as it is: see public_names.txt."""

import runpy
from pathlib import Path

import pytest

from checkout import ROOT
from tumble import solver
from tumble.addon import api

PINNED = set(Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8").splitlines())
lines = runpy.run_path(str(ROOT / "tools" / "public_names.py"))["lines"]


def test_no_public_name_is_removed_or_changed():
    assert sorted(PINNED - lines()) == []


def test_every_public_name_is_pinned():
    assert sorted(lines() - PINNED) == [], "`make names` adds them"


@pytest.mark.parametrize(
    ("owner", "name", "other", "lost"),
    [
        (api, "is_baked", lambda world: None, "api.is_baked(0: scene)"),
        (solver, "DofMode", solver.JointType, "solver.DofMode.LOCKED = 0"),
    ],
)
def test_a_change_is_noticed(monkeypatch, owner, name, other, lost):
    monkeypatch.setattr(owner, name, other)
    assert lost in PINNED - lines()
