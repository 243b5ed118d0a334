"""Vectors, rotations and matrices for kernels, one at a time."""

from __future__ import annotations

import math

from ..compiling import inline, kernel, value

TINY = 1e-30
"""Keeps a division by a vanishing length finite."""


@value
class Vec:
    x: float
    y: float
    z: float

    @inline
    def __add__(self: Vec, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    @inline
    def __sub__(self: Vec, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    @inline
    def __mul__(self: Vec, factor: float) -> Vec:
        return Vec(self.x * factor, self.y * factor, self.z * factor)

    @inline
    def __neg__(self: Vec) -> Vec:
        return Vec(-self.x, -self.y, -self.z)


@value
class Mat:
    """By rows."""

    x: Vec
    y: Vec
    z: Vec

    @inline
    def __matmul__(self: Mat, vector: Vec) -> Vec:
        return Vec(dot(self.x, vector), dot(self.y, vector), dot(self.z, vector))


@value
class Quat:
    w: float
    x: float
    y: float
    z: float

    @inline
    def __mul__(self: Quat, first: Quat) -> Quat:
        """The rotation `first`, and then this."""
        return Quat(
            self.w * first.w - self.x * first.x - self.y * first.y - self.z * first.z,
            self.w * first.x + self.x * first.w + self.y * first.z - self.z * first.y,
            self.w * first.y + self.y * first.w + self.z * first.x - self.x * first.z,
            self.w * first.z + self.z * first.w + self.x * first.y - self.y * first.x,
        )


@value
class Spatial:
    """A velocity with its spin, a force with its torque, or a shift with its turn."""

    linear: Vec
    angular: Vec

    @inline
    def __add__(self: Spatial, other: Spatial) -> Spatial:
        return Spatial(self.linear + other.linear, self.angular + other.angular)

    @inline
    def __sub__(self: Spatial, other: Spatial) -> Spatial:
        return Spatial(self.linear - other.linear, self.angular - other.angular)

    @inline
    def __mul__(self: Spatial, factor: float) -> Spatial:
        return Spatial(self.linear * factor, self.angular * factor)


ZERO = Vec(0.0, 0.0, 0.0)
ONES = Vec(1.0, 1.0, 1.0)
X, Y, Z = Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)
AXES = Mat(X, Y, Z)
IDENTITY = Quat(1.0, 0.0, 0.0, 0.0)
STILL = Spatial(ZERO, ZERO)


@inline
def lesser(a: float, b: float) -> float:
    return a if a < b else b


@inline
def greater(a: float, b: float) -> float:
    return a if a > b else b


@inline
def clamp(number: float, low: float, high: float) -> float:
    return lesser(greater(number, low), high)


@inline
def sign(number: float) -> float:
    return 1.0 if number > 0.0 else -1.0 if number < 0.0 else 0.0


@inline
def root(number: float) -> float:
    """Zero where rounding has left the number just below it."""
    return math.sqrt(greater(number, 0.0))


@inline
def dot(a: Vec, b: Vec) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def squared(a: Vec) -> float:
    return dot(a, a)


@inline
def length(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@inline
def unit(a: Vec) -> Vec:
    """A zero vector stays zero."""
    return a * (1.0 / (length(a) + TINY))


@inline
def scale(a: Vec, b: Vec) -> Vec:
    return Vec(a.x * b.x, a.y * b.y, a.z * b.z)


@inline
def divide(a: Vec, b: Vec) -> Vec:
    return Vec(a.x / b.x, a.y / b.y, a.z / b.z)


@inline
def absolute(a: Vec) -> Vec:
    return Vec(abs(a.x), abs(a.y), abs(a.z))


@inline
def lowest(a: Vec, b: Vec) -> Vec:
    return Vec(lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z))


@inline
def highest(a: Vec, b: Vec) -> Vec:
    return Vec(greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z))


@inline
def largest(a: Vec) -> float:
    return greater(greater(a.x, a.y), a.z)


@inline
def smallest(a: Vec) -> float:
    return lesser(lesser(a.x, a.y), a.z)


@inline
def component(a: Vec, axis: int) -> float:
    return a.x if axis == 0 else a.y if axis == 1 else a.z


@inline
def longest_axis(a: Vec) -> int:
    return 0 if a.x >= a.y and a.x >= a.z else 1 if a.y >= a.z else 2


@inline
def is_zero(a: Vec) -> bool:
    return (a.x == 0.0) & (a.y == 0.0) & (a.z == 0.0)


@inline
def lerp(start: Vec, end: Vec, share: float) -> Vec:
    return start + (end - start) * share


@inline
def reject(a: Vec, axis: Vec) -> Vec:
    """Without its part along the unit axis."""
    return a - axis * dot(a, axis)


@inline
def limit(a: Vec, most: float) -> Vec:
    return a * lesser(most / (length(a) + TINY), 1.0)


@inline
def tangent(normal: Vec) -> Vec:
    """A unit vector across it, without a branch (Duff et al. 2017)."""
    side = math.copysign(1.0, normal.z)
    factor = -normal.x / (side + normal.z)
    return Vec(1.0 + side * normal.x * factor, side * normal.y * factor, -side * normal.x)


@inline
def row(matrix: Mat, index: int) -> Vec:
    return matrix.x if index == 0 else matrix.y if index == 1 else matrix.z


@inline
def transpose(m: Mat) -> Mat:
    return Mat(Vec(m.x.x, m.y.x, m.z.x), Vec(m.x.y, m.y.y, m.z.y), Vec(m.x.z, m.y.z, m.z.z))


@inline
def combine(matrix: Mat, shares: Vec) -> Vec:
    """The rows, each times its share: the transpose times the vector."""
    return matrix.x * shares.x + matrix.y * shares.y + matrix.z * shares.z


@inline
def product(a: Mat, b: Mat) -> Mat:
    return Mat(combine(b, a.x), combine(b, a.y), combine(b, a.z))


@inline
def total(a: Spatial) -> float:
    """By neighbouring pairs, which a processor adds two at a time."""
    return (a.linear.x + a.linear.z + a.angular.y) + (a.linear.y + a.angular.x + a.angular.z)


@inline
def inner(a: Spatial, b: Spatial) -> float:
    return total(masked(a, b))


@inline
def masked(a: Spatial, mask: Spatial) -> Spatial:
    return Spatial(scale(a.linear, mask.linear), scale(a.angular, mask.angular))


@inline
def is_still(a: Spatial) -> bool:
    return is_zero(a.linear) & is_zero(a.angular)


@inline
def at_lever(motion: Spatial, lever: Vec) -> Vec:
    """How a point moves that lies there from the centre."""
    return motion.linear + cross(motion.angular, lever)


@inline
def vector_part(q: Quat) -> Vec:
    return Vec(q.x, q.y, q.z)


@inline
def inverse(q: Quat) -> Quat:
    return Quat(q.w, -q.x, -q.y, -q.z)


@inline
def normalized(q: Quat) -> Quat:
    factor = 1.0 / math.sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z)
    return Quat(q.w * factor, q.x * factor, q.y * factor, q.z * factor)


@inline
def rotate(q: Quat, vector: Vec) -> Vec:
    twice = cross(vector_part(q), vector) * 2.0
    return vector + twice * q.w + cross(vector_part(q), twice)


@inline
def axes_of(q: Quat) -> Mat:
    """A frame's axes as rows: `axes @ v` goes into the frame, and `combine(axes, v)` out of it."""
    w, x, y, z = q.w, q.x, q.y, q.z
    return Mat(
        Vec(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)),
        Vec(2.0 * (x * y - w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + w * x)),
        Vec(2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y)),
    )


@kernel
def from_turn(turn: Vec) -> Quat:
    """A turn is a rotation vector: its axis times its angle."""
    angle = length(turn) + TINY
    axis = turn * (math.sin(0.5 * angle) / angle)
    return Quat(math.cos(0.5 * angle), axis.x, axis.y, axis.z)


@kernel
def to_turn(q: Quat) -> Vec:
    """The shorter way round."""
    sine = length(vector_part(q)) + TINY
    return vector_part(q) * (math.copysign(2.0, q.w) * math.atan2(sine, abs(q.w)) / sine)


@kernel
def turned(q: Quat, turn: Vec) -> Quat:
    """`q`, followed by a turn in world space."""
    return normalized(from_turn(turn) * q)


@kernel
def turn_between(start: Quat, end: Quat) -> Vec:
    return to_turn(end * inverse(start))


@kernel
def slerp(start: Quat, end: Quat, share: float) -> Quat:
    return turned(start, turn_between(start, end) * share)


@kernel
def aligning(source: Vec, target: Vec) -> Quat:
    """The shortest rotation from one unit vector to another."""
    cosine = dot(source, target)
    axis = tangent(source) if cosine < 1e-12 - 1.0 else cross(source, target)
    return normalized(Quat(1.0 + cosine, axis.x, axis.y, axis.z))


@kernel
def nearest_on_segments(offset: Vec, along_a: Vec, along_b: Vec) -> tuple[float, float]:
    """The fractions at which two segments are nearest. A starts `offset` from where B does."""
    square_a, square_b = squared(along_a) + TINY, squared(along_b) + TINY
    shared = dot(along_a, along_b)
    offset_a = dot(along_a, offset)
    offset_b = dot(along_b, offset)
    skew = greater(square_a * square_b - shared * shared, 1e-14 * square_a * square_b)
    on_a = clamp((shared * offset_b - offset_a * square_b) / skew, 0.0, 1.0)
    on_b = clamp((shared * on_a + offset_b) / square_b, 0.0, 1.0)
    return clamp((shared * on_b - offset_a) / square_a, 0.0, 1.0), on_b


@value
class Pose:
    position: Vec
    rotation: Quat


@kernel
def pose_between(start: Pose, end: Pose, share: float) -> Pose:
    return Pose(
        lerp(start.position, end.position, share), slerp(start.rotation, end.rotation, share)
    )


@kernel
def way_between(start: Pose, end: Pose) -> Spatial:
    return Spatial(end.position - start.position, turn_between(start.rotation, end.rotation))


@inline
def point_of(pose: Pose, local: Vec) -> Vec:
    return pose.position + rotate(pose.rotation, local)


@inline
def compose(outer: Pose, inner: Pose) -> Pose:
    return Pose(point_of(outer, inner.position), outer.rotation * inner.rotation)


@inline
def blend(start: float, end: float, share: float) -> float:
    """Two ends that are equal may be infinite."""
    return start if start == end else start + share * (end - start)


@inline
def without_rounding(way: Vec, least: float) -> Vec:
    return Vec(
        way.x if abs(way.x) > least else 0.0,
        way.y if abs(way.y) > least else 0.0,
        way.z if abs(way.z) > least else 0.0,
    )


@inline
def ramp(number: float, start: float, end: float) -> float:
    """From 0 at `start` to 1 at `end`, smoothly."""
    share = clamp((number - start) / (end - start), 0.0, 1.0)
    return share * share * (3.0 - 2.0 * share)


@inline
def one_if(condition: bool) -> float:
    return 1.0 if condition else 0.0


@inline
def approach(number: float, goal: float, rise: float, fall: float) -> float:
    return clamp(goal, number - fall, number + rise)
