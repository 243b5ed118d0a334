"""What pip installs, used away from the checkout by a Python that has NumPy and nothing else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from checkout import ROOT, source_files

PACKAGES = ("solver", "addon", "cli")

DROP = """
import importlib, pkgutil
import tumble.solver
from tumble.solver import Body3, Collider3, Sphere, World3

for module in pkgutil.walk_packages(tumble.solver.__path__, "tumble.solver."):
    if not (module.name.endswith(".compiler") or ".numba_" in module.name):  # These need Numba.
        importlib.import_module(module.name)
world = World3(gravity=(0, 0, -10))
ball = world.add(Collider3(Sphere(radius=0.5)), Body3(mass=2), position=(0, 0, 3))
for _ in range(30):
    world.step(1 / 60)
print(ball.velocity[2])
"""


@pytest.fixture(scope="module", params=["folder", "git"])
def site(request, tmp_path_factory):
    """A folder into which pip has installed a copy of the checkout."""
    copy, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    # setuptools builds in place, and would pick up what an earlier build left there.
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "out")
    shutil.copytree(ROOT, copy, ignore=ignored, dirs_exist_ok=True)
    requirement = str(copy)
    if request.param == "git":
        commit_all(copy)
        requirement = f"git+{copy.as_uri()}"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", site, requirement],
        check=True,
    )
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (site / folder.name).symlink_to(folder)
    return site


def commit_all(folder):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    # The real ignore rules, so that a source file which they hide is missed here too.
    shutil.copy(ROOT / ".gitignore", folder)
    # Under a git hook, GIT_DIR and its kin would point these commands at the real repository.
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env["GIT_CONFIG_GLOBAL"] = os.devnull
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        subprocess.run([*git, *command], cwd=folder, env=env, check=True, capture_output=True)


def python_in(site, *arguments):
    # -S leaves out this environment's packages, among them bpy and the editable install.
    return subprocess.run(
        [sys.executable, "-S", "-B", *arguments],
        cwd=site,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        check=False,
    )


def test_every_source_file_is_installed_and_no_other(site):
    package = site / "tumble"
    installed = {p.relative_to(package).as_posix() for p in package.rglob("*") if p.is_file()}

    assert installed == source_files(*PACKAGES)


def test_the_solver_runs_and_says_what_would_make_it_fast(site):
    run = python_in(site, "-c", DROP)

    assert run.stderr.count("Warning: ") == 1
    assert "Install Numba" in run.stderr
    assert float(run.stdout) == pytest.approx(-5, abs=0.05)


def test_without_bpy_the_command_says_what_to_install(site, shot):
    run = python_in(site, site / "bin" / "tumble", "bake", shot)

    assert run.returncode == 1
    assert run.stderr.count("\n") == 1
    assert 'pip install ".[bpy]"' in run.stderr
