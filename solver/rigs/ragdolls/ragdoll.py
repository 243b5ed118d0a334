"""A humanoid ragdoll in a world."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

from ...algebra import checks, rotations
from ...algebra.arrays import Quaternion, Vector
from ...algebra.errors import PhysicsError, naming
from ...algebra.planes import Plane
from ...algebra.vectors import apply_transposed
from ...dynamics.body_settings import Body3
from ...world.entity import Entity
from ...world.joint import Joint
from ...world.world3 import World3
from ..members import remove_all
from .planar import leg_lean, planar_hinge
from .spec import RagdollBone, RagdollPart, RagdollSpec, ragdoll_parts


def _unbalanced(part: RagdollPart, plane: Plane) -> Body3:
    if not part.name.startswith(("thigh", "shin")):
        return part.body
    turn = rotations.to_matrix(part.rotation)
    return replace(
        part.body, center_of_mass=apply_transposed(turn, part.radius * leg_lean(turn[:, 0], plane))
    )


class Ragdoll3:
    """A figure's parts and joints. Each joint goes by the name of the part that it holds on.

    In a `World3` with a plane the joints are hinges, and the parts pass each other.
    """

    def __init__(self, world: World3, spec: RagdollSpec | None = None) -> None:
        self.world = checks.expect(world, World3, "a ragdoll's world")
        self.parts: dict[str, Entity] = {}
        self.joints: dict[str, Joint] = {}
        self.bones: dict[str, RagdollBone] = {}
        plane = world.plane
        for part in ragdoll_parts(spec or RagdollSpec()):
            entity = self.parts[part.name] = world.add(
                part.collider,
                part.body if plane is None else _unbalanced(part, plane),
                position=part.position,
                rotation=part.rotation,
                name=part.name,
            )
            self.bones[part.name] = RagdollBone(part.length, part.radius)
            if part.joint is not None and part.parent is not None:
                joint = replace(part.joint, a=self.parts[part.parent], b=entity)
                if plane is not None:
                    joint = planar_hinge(joint, part.rotation, part.rotation, plane)
                self.joints[part.name] = world.add_joint(joint)
        for pair in combinations(self.entities, 2) if plane else ():
            world.ignore_collisions(*pair)
        for entity in self.entities:
            entity.set_family(self.entities[0].index)

    @property
    def entities(self) -> list[Entity]:
        return list(self.parts.values())

    def pose(
        self,
        positions: Mapping[str, Vector] | None = None,
        rotations: Mapping[str, Quaternion] | None = None,
    ) -> None:
        """Put the named parts at these centres and world rotations, at rest.

        Limbs that this puts inside each other may stay there.
        """
        with naming("Ragdoll"):
            places = {name: checks.vector(at, name) for name, at in (positions or {}).items()}
            turns = {
                name: checks.quaternion(turn, name) for name, turn in (rotations or {}).items()
            }
            if unknown := sorted((places | turns).keys() - self.parts.keys()):
                raise PhysicsError(f"it has no part {unknown[0]!r}, only {', '.join(self.parts)}")
        for name in places | turns:
            part = self.parts[name]
            part.move_to(places.get(name), turns.get(name))
            part.velocity = part.angular_velocity = (0.0, 0.0, 0.0)
            part.mark_posed()

    def despawn(self) -> None:
        """Take every part and joint out of the world."""
        remove_all(self.world, self.entities)
        self.parts, self.joints, self.bones = {}, {}, {}
