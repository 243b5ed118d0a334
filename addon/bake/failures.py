"""Say why a simulation stopped, with Blender's own names and frame numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...solver import BlownUp, PhysicsError
from ..basics.errors import SceneError
from ..capture.draft import Draft


def failure_text(error: PhysicsError, names: list[tuple[str, str]], first: int, steps: int) -> str:
    """`names` are each body's object and bone. The shot starts on the scene's frame `first`, and
    has `steps` frames to each of the scene's."""
    if not isinstance(error, BlownUp) or error.frame is None or error.body >= len(names):
        return str(error)
    name, bone = names[error.body]
    culprit = f'The bone "{bone}" of "{name}"' if bone else f'"{name}"'
    frame = first - (-error.frame // steps)
    return f"{culprit} blew up on frame {frame}. Look for a huge force, speed or stiffness on it"


def failure_in(draft: Draft, error: PhysicsError) -> str:
    names = [(node.obj.name, node.bone) for node in draft.nodes]
    return failure_text(error, names, draft.samples.frames.start, draft.samples.steps)


@contextmanager
def simulating(draft: Draft) -> Iterator[None]:
    try:
        yield
    except PhysicsError as error:
        raise SceneError(failure_in(draft, error)) from None
