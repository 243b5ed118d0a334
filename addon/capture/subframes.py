"""The scene between its frames, for keys that are relative to something animated."""

from dataclasses import replace

import numpy as np
from bpy.types import Scene

from .draft import Draft
from .figure import Figure
from .samples import sample


def with_subframes(scene: Scene, draft: Draft) -> Draft:
    """A draft with a sample for each pose of its recording. The scene must be staged as it was."""
    if draft.steps == 1:
        return draft
    samples = sample(scene, draft.samples.world, steps=draft.steps)
    places = np.arange(samples.count) / draft.steps
    # The solver heeds the Follow and Strength of the frame that it is making for.
    coming = np.ceil(places).astype(int)
    samples.settings = {key: values[coming] for key, values in draft.samples.settings.items()}
    figures = {}
    for armature, coarse in draft.figures.items():
        figures[armature] = Figure(coarse.anatomy, samples, draft.shot.frame_rate * draft.steps)
        figures[armature].hold(coarse.mounts)
    low, share = places.astype(int), (places % 1)[:, None, None]
    stretches = {
        node: each[low] + share * (each[coming] - each[low]) if len(each) > 1 else each
        for node, each in draft.stretches.items()
    }
    return replace(draft, samples=samples, figures=figures, stretches=stretches)
