"""The solver gives the same result where NumPy's default integer has 32 bits."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

RUN = """
import hashlib, sys
import narrow_integers
if sys.argv[1] == "narrow":
    narrow_integers.install()
from random_shots import random_shot
from tumble import solver as s

links = [
    s.ShotBody(f"Link {x}", s.Collider3(s.Sphere(0.1)), s.Body3(), position=(x, 0, 0))
    for x in range(80)
]
rods = [s.DistanceJoint3(x, x + 1) for x in range(79)]
gusts = [s.ForceField("turbulence", 50.0)]
for shot in (s.Shot(links, rods, frame_count=2, fields=gusts), random_shot(1, frames=2)):
    print(hashlib.sha256(s.simulate(shot).positions.tobytes()).hexdigest())
"""


@pytest.mark.skipif(not np.__version__.startswith("1."), reason="NumPy 2 has 64 bits everywhere")
def test_shots_move_alike():
    def run(width):
        command = [sys.executable, "-c", RUN, width]
        return subprocess.check_output(command, cwd=Path(__file__).parent).split()

    wide = run("wide")
    assert len(set(wide)) == 2
    assert run("narrow") == wide
