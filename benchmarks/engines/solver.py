"""Tumble's solver without Blender: from a shot to its recording."""

import numpy as np

from tumble.solver import Shot, Simulation

from ..meter import Meter
from . import Poses


def play(shot: Shot, meter: Meter) -> Poses:
    with meter.running():
        simulation = Simulation(shot)
    meter.setup_seconds = meter.seconds
    with meter.running():
        for _ in simulation:
            pass
        recording = simulation.recording()
    return lambda: np.concatenate([recording.positions, recording.rotations], axis=2)
