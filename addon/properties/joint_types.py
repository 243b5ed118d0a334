"""What each type of joint has. Panels, capture and the overlay all go by this table."""

from typing import Any, Literal, NamedTuple

DEGREES = tuple(f"{motion}_{axis}" for motion in ("linear", "angular") for axis in "xyz")
"""The names of a six-degree joint's freedoms."""
Motion = Literal["ANGLE", "TRAVEL", "SIX_AXES"]


class JointType(NamedTuple):
    number: int
    """Files hold it, so it stays for good."""
    label: str
    readings: tuple[str, ...] = ()
    """The fields of a `JointReading` that mean something for it."""
    friction: str = "N m"
    """The unit of its Friction, if it has any."""
    limit: Motion | None = None
    motor: Motion | None = None
    spring: Literal["OPTIONAL", "ALWAYS"] | None = None
    has_bearing: bool = False
    has_ends: bool = False
    """It ties two points, and not two frames at the Empty."""
    ratio: str = ""
    """The setting that shows its ratio, if it ties one body's motion to another's."""


JOINT_TYPES = {
    "NONE": JointType(0, "None"),
    "BALL": JointType(1, "Ball", ("swing", "angle"), limit="ANGLE", has_bearing=True),
    "HINGE": JointType(2, "Hinge", ("angle",), limit="ANGLE", motor="ANGLE", has_bearing=True),
    "SLIDER": JointType(
        3, "Slider", ("travel",), "N", limit="TRAVEL", motor="TRAVEL", spring="OPTIONAL"
    ),
    "WHEEL": JointType(
        4, "Wheel", ("angle", "travel"), limit="TRAVEL", motor="ANGLE", spring="ALWAYS"
    ),
    "DISTANCE": JointType(5, "Distance", ("length",), "N", limit="TRAVEL", has_ends=True),
    "SPRING": JointType(6, "Spring", ("length",), "N", spring="ALWAYS", has_ends=True),
    "FIXED": JointType(7, "Fixed", friction=""),
    "SIX_DOF": JointType(
        8, "Six Degrees", ("angle", "travel"), "N, N m", "SIX_AXES", "SIX_AXES", "OPTIONAL"
    ),
    "GEAR": JointType(9, "Gear", friction="", ratio="ratio"),
    "RACK": JointType(10, "Rack", friction="", ratio="radius"),
    "PULLEY": JointType(11, "Pulley", friction="", has_ends=True, ratio="ratio"),
    "PATH": JointType(12, "Path", friction="N", motor="TRAVEL"),
}
_TOOLTIPS = {
    "NONE": "No joint",
    "BALL": "Turns every way about one point, like a shoulder or a chain's link",
    "HINGE": "Turns about one axis, like a door or a knee",
    "SLIDER": "Slides along one axis without turning, like a drawer or a piston",
    "WHEEL": "Body B spins on an axle, and rides on a sprung suspension",
    "DISTANCE": "Keeps two points a length apart, like a rod or a rope",
    "SPRING": "Pulls and pushes two points towards a length",
    "FIXED": "Holds the bodies together like a weld",
    "SIX_DOF": "Each of three moves and three turns is locked, limited or free",
    "GEAR": "Two bodies turn together like meshing gears, each on its own hinge",
    "RACK": "Body B slides on its slider as Body A turns on its hinge, like a rack and pinion",
    "PULLEY": "One body rises as the other falls, like two weights on a rope",
    "PATH": "Body B runs along a curve, like a bead on a wire or a car on a rail",
}
JOINT_ITEMS = [
    (name, each.label, _TOOLTIPS[name], each.number) for name, each in JOINT_TYPES.items()
]


def type_of(joint: Any) -> JointType:
    """Of an Empty's joint or a bone's. A type from a newer Tumble reads as an empty string."""
    return JOINT_TYPES[joint.type or "NONE"]


def motor_degree(joint: Any) -> int:
    """Which of the six degrees its motor drives: 0 to 2 are moves, and 3 to 5 turns."""
    degree = "linear_z" if type_of(joint).motor == "TRAVEL" else "angular_z"
    if type_of(joint).motor == "SIX_AXES":
        degree = joint.motor_axis.lower() or degree
    return DEGREES.index(degree)
