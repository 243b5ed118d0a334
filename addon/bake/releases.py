"""Which ragdolls a bake keys, given which characters were released."""

from bpy.types import Object

from ...solver import Recording
from ..capture.draft import Draft
from ..capture.figure import Figure


def shown_figures(draft: Draft, recording: Recording) -> dict[Object, Figure]:
    """The ragdolls whose bones need keys. A character's is limp from its release, if it has one."""
    figures = dict(draft.figures)
    for column, entry in enumerate(draft.shot.characters):
        if entry.rig is not None:
            armature = draft.nodes[draft.shot.rigs[entry.rig].limbs[0].body].obj
            figure, released = figures.pop(armature), recording.characters["released"][:, column]
            if released.any():
                figures[armature] = figure.let_go(int(released.argmax()))
    return figures
