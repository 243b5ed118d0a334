"""The principal axes of an inertia tensor, by Jacobi's method."""

from __future__ import annotations

import math

from ..compiling import inline, kernel
from .vec import AXES, Mat, Vec, cross, is_zero, lesser

_MOST_TURNS = 120
_ROUNDING = 2.0**-52


@inline
def jacobi_turn(first: float, second: float, shared: float) -> tuple[float, float, float]:
    """The cosine, sine and tangent of the smaller turn that clears a product."""
    ratio = (second - first) / (2.0 * shared)
    tan = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(1.0 + ratio * ratio))
    cos = 1.0 / math.sqrt(1.0 + tan * tan)
    return cos, tan * cos, tan


@inline
def _cycled(a: Vec) -> Vec:
    return Vec(a.y, a.z, a.x)


@kernel
def principal_axes(tensor: Mat) -> tuple[Vec, Mat]:
    """The ascending moments, and their right-handed axes."""
    moments = Vec(tensor.x.x, tensor.y.y, tensor.z.z)
    products = Vec(tensor.z.y, tensor.z.x, tensor.y.x)
    x, y, z = AXES.x, AXES.y, AXES.z
    for _ in range(_MOST_TURNS):
        if is_zero(products):
            break
        # A turn about the third axis clears the product of the first two. Then all move up one.
        cos, sin, tan, shared = 1.0, 0.0, 0.0, products.z
        if abs(shared) > _ROUNDING * lesser(abs(moments.x), abs(moments.y)):
            cos, sin, tan = jacobi_turn(moments.x, moments.y, shared)
        moments = _cycled(moments + Vec(-tan * shared, tan * shared, 0.0))
        products = Vec(
            cos * products.y - sin * products.x, 0.0, sin * products.y + cos * products.x
        )
        x, y, z = x * sin + y * cos, z, x * cos - y * sin
    for step in range(3):
        if step != 1 and moments.x > moments.y:
            moments, x, y = Vec(moments.y, moments.x, moments.z), y, x
        elif step == 1 and moments.y > moments.z:
            moments, y, z = Vec(moments.x, moments.z, moments.y), z, y
    return moments, Mat(x, y, cross(x, y))
