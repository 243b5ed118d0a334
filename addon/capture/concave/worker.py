"""Run CoACD. This script has a process to itself, and imports nothing from Tumble.

Usage: worker.py FOLDER. It reads FOLDER/mesh.npz and writes FOLDER/pieces.npz.
"""

import os
import sys
from pathlib import Path


def main(folder: Path) -> None:
    import coacd
    import numpy as np

    os.chdir(folder)  # CoACD saves a mesh that it fails on.
    asked = np.load(folder / "mesh.npz", allow_pickle=False)
    coacd.set_log_level("off")
    pieces = coacd.run_coacd(
        coacd.Mesh(asked["points"], asked["triangles"]),
        threshold=float(asked["threshold"]),
        max_convex_hull=int(asked["most"]),
        preprocess_mode="on" if asked["remesh"] else "off",
        preprocess_resolution=int(asked["voxels"]),
        # A far smaller search than CoACD's own default.
        resolution=1000,
        mcts_nodes=10,
        mcts_iterations=30,
        mcts_max_depth=2,
        seed=0,
    )
    np.savez(folder / "pieces.npz", *(points for points, _ in pieces))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
