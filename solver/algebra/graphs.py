"""Connected components, of graphs given as (2, edges) arrays."""

from __future__ import annotations

import numpy as np

from .arrays import Ints


def components(edges: Ints, nodes: int) -> Ints:
    """Label each node with the lowest node that it is connected to."""
    label = np.arange(nodes)
    while True:
        a, b = label[edges]
        apart = a != b
        if not apart.any():
            return label
        label[np.maximum(a, b)[apart]] = np.minimum(a, b)[apart]
        while ((jumped := label[label]) != label).any():
            label = jumped
