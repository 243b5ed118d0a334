"""Short forms of `bpy.props`, which take a label and a tooltip first.

Every property can be changed in a library override. One that is not `keyable` is read once, on the
first frame, so Blender must not offer to key it.
"""

from functools import partial
from typing import Any

from bpy import props
from bpy.types import Object


def _declare(
    kind: Any, name: str = "", description: str = "", *, keyable: bool = False, **options: Any
) -> Any:
    flags = {"options": {"ANIMATABLE"} if keyable else set(), "override": {"LIBRARY_OVERRIDABLE"}}
    label = {"name": name} if name else {}  # Without one, Blender uses the identifier.
    return kind(description=description, **(label | flags | options))


switch = partial(_declare, props.BoolProperty)
switches = partial(_declare, props.BoolVectorProperty)
integer = partial(_declare, props.IntProperty)
integers = partial(_declare, props.IntVectorProperty)
string = partial(_declare, props.StringProperty)
vector = partial(_declare, props.FloatVectorProperty)
number = partial(_declare, props.FloatProperty)
amount = partial(number, min=0.0)
distance = partial(amount, subtype="DISTANCE")
duration = partial(amount, subtype="TIME_ABSOLUTE")
factor = partial(amount, subtype="FACTOR", max=1.0)
angle = partial(number, subtype="ANGLE", step=100)
speed = partial(number, unit="VELOCITY", step=10)
choice = partial(_declare, props.EnumProperty)
"""Files hold the items' numbers, so an item keeps its number for good."""
pointer = partial(_declare, props.PointerProperty, type=Object)
curve = partial(pointer, poll=lambda _group, obj: obj.type == "CURVE")


def subgroup(kind: type) -> Any:
    return pointer(type=kind)


def list_of(kind: type, description: str = "") -> Any:
    override = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    return _declare(props.CollectionProperty, "", description, type=kind, override=override)
