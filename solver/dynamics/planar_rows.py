"""A 2D contact: two normals, a slide and a roll, on three velocities a body."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.planes import wedge
from .contact_rows import ContactRows

_SLIDE, _ROLL = 2, 3


class PlanarRows(ContactRows):
    def _lay_rows(self, arms: Floats, centre: Floats, friction: Floats, force: Floats) -> Floats:
        plane = self._space.plane
        assert plane is not None
        normal = plane.seen(self.manifolds.normal)
        tangent = 1j * normal
        self._plane, self._tangent = plane, plane.laid(tangent)
        force[_SLIDE] = wedge(normal, plane.seen(friction[:, 0]))
        force[_ROLL] = friction[plane.depth, 1]
        direction = np.array([normal, normal, tangent])
        jacobian = np.zeros((2, 3, *force.shape))
        jacobian[:, 0, :_ROLL], jacobian[:, 1, :_ROLL] = direction.real, direction.imag
        levers = plane.seen(np.concatenate([arms, centre], 2))
        jacobian[:, 2, :_ROLL], jacobian[:, 2, _ROLL] = plane.hand * wedge(levers, direction), 1.0
        jacobian[0] *= -1
        return jacobian.reshape(6, *force.shape)

    def _friction_of(self, force: Floats) -> Floats:
        friction = np.zeros((3, 2, force.shape[1]))
        friction[:, 0] = self._tangent * force[_SLIDE]
        friction[self._plane.depth, 1] = force[_ROLL]
        return friction
