"""The job that cuts a mesh into convex pieces with CoACD, which may print, hang or crash."""

import os
import sys
from collections.abc import Iterator
from typing import Any


def run(request: dict[str, Any]) -> Iterator[list[Any]]:
    """Yield the points of each piece, as one message."""
    import coacd

    os.chdir(sys.argv[-1])  # CoACD saves a mesh that it fails on. This is the worker's folder.
    coacd.set_log_level("off")
    pieces = coacd.run_coacd(
        coacd.Mesh(request["points"], request["triangles"]),
        threshold=request["threshold"],
        max_convex_hull=request["most"],
        preprocess_mode="on" if request["remesh"] else "off",
        preprocess_resolution=request["voxels"],
        # A far smaller search than CoACD's own default.
        resolution=1000,
        mcts_nodes=10,
        mcts_iterations=30,
        mcts_max_depth=2,
        seed=0,
    )
    yield [points for points, _ in pieces]
