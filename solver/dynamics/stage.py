"""The whole state of a world. A copy of it goes on exactly as the original does."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import lookup, marked
from ..algebra.planes import Plane
from ..collision.broad_phase import BroadPhase, pair_keys
from ..collision.calm_pairs import CalmPairs
from ..collision.library import Library
from ..collision.parts import Parts
from .bodies import Bodies, Mode
from .contacts import Contacts
from .forgiveness import Forgiven
from .glue.bonds import Glue
from .joint_table import JointBlocks, Joints
from .settings import Settings3
from .space import space_of


@dataclass
class Stage:
    settings: Settings3
    library: Library = field(default_factory=Library)
    bodies: Bodies = field(default_factory=Bodies)
    parts: Parts = field(default_factory=Parts)
    joints: Joints = field(default_factory=Joints)
    joint_blocks: JointBlocks = field(default_factory=JointBlocks)
    broad_phase: BroadPhase = field(default_factory=BroadPhase)
    calm_pairs: CalmPairs = field(default_factory=CalmPairs)
    ignored: set[int] = field(default_factory=set)
    """Keys of the pairs of bodies that were told not to collide."""
    contacts: Contacts = field(default_factory=Contacts.none)
    dormant: Contacts = field(default_factory=Contacts.none)
    """The contacts of sleeping bodies, kept so that they wake with their weight still borne."""
    forgiven: Forgiven = field(default_factory=Forgiven)
    glue: Glue = field(default_factory=Glue)
    overlaps: Ints = field(default_factory=lambda: np.zeros((2, 0), int))
    """Each trigger and a body inside it, in the last tick."""
    time: float = 0.0
    last_duration: float = 1.0
    joint_pace: float = 0.0
    """See `JointRows.pace`."""
    dozing_rate: float = 0.0
    """The substeps a second that the pile had which last began to doze."""
    stale: bool = True
    """Whether anything was added, moved or changed since the last tick."""
    unplaced: list[int] = field(default_factory=list)
    """New bodies, whose parts are placed together when they are first needed."""
    version: int = 0
    """Goes up whenever any part may have moved."""
    _apart: Ints | None = None

    @classmethod
    def within(cls, plane: Plane | None) -> Stage:
        stage = cls(Settings3(), Library(plane))
        stage.bodies.space, stage.parts.plane = space_of(plane), plane
        return stage

    @property
    def gravity(self) -> Floats:
        return np.asarray(self.settings.gravity, float)

    def changed(self) -> None:
        self.stale, self.version = True, self.version + 1

    def pairs_changed(self) -> None:
        self._apart, self.stale = None, True

    def place_new_parts(self) -> None:
        if self.unplaced:
            self.place_parts(marked(np.array(self.unplaced), self.bodies.capacity))
            self.unplaced.clear()

    def kept_apart(self, pairs: Ints) -> Flags:
        """Whether each pair of bodies is joined or was told not to collide."""
        if self._apart is None:
            joints = self.joints
            joined = joints.bodies[
                :, joints.enabled & ~joints.collide & (joints.bodies >= 0).all(0)
            ]
            self._apart = np.unique(
                np.append(pair_keys(joined), np.fromiter(self.ignored, np.int64))
            )
        return lookup(self._apart, pair_keys(pairs))[1]

    def working_joints(self) -> Flags:
        joints = self.joints
        present = (self.bodies.mode[joints.bodies] != Mode.ABSENT).all(0)
        return joints.enabled & present & np.not_equal(*self.bodies.host[joints.bodies])

    def place_parts(self, moved: Flags) -> None:
        """Bring the parts of these bodies to where the bodies are."""
        index = moved[self.parts.body].nonzero()[0]
        self.parts.follow(index, self.bodies.position, self.bodies.matrix)
        self.version += 1
