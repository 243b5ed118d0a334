"""Whatever an artist can set says what it does, and in what unit."""

import re

import bpy
import pytest

RECORDS = re.compile(
    r"stash|readings|extras|blurred|status|report|markers|events|mount|separation|idle\w*|pieces"
    r"|version|clips|known_\w+|co"
)
"""What Tumble notes for itself, and no panel offers."""
UNIT = re.compile(r"\((N|kg|m/|Hz|k[PW]).*\)$")
UNIT_IN_TOOLTIP = re.compile(r"\b[Ii]n (N\b|m/s|rad/s)")
PURE_NUMBERS = re.compile(
    r"TumbleCollider\.fluid_drag|TumbleGlue\.factor|"
    r"TumbleSceneFields\.\w+|TumbleVehicle\.(size|clearance|anti_roll|rolling_drag)"
    r"|Tumble(Collider|Ragdoll)\.friction|TumbleRagdoll\.damping|TUMBLE_OT_add_ragdoll\.\w+"
    r"|TumbleBody\.\w+_damping|\w+\.(\w*(scale|ratio|weight)|grip|bearing_friction|variation)"
    r"|\w+\.(rolling_resistance|falloff|spring_dampening|line_width)|TumbleBlast\.spin"
    r"|TumbleVehicle\.(air_drag|downforce|path_position|track_thickness)"
    r"|TumbleRope\.(stiffness|drag)|TumbleRetime\.speed"
    r"|\w+\.(forward|up|facing|axis|cone_axis|side_axis)"
)


def offered(kind, prefix=""):
    for each in kind.properties:
        is_ours = each.is_runtime and each.identifier.startswith(prefix)
        if not is_ours or each.is_hidden or RECORDS.fullmatch(each.identifier):
            continue
        inner = getattr(each, "fixed_type", None)
        if inner is not None and inner.identifier.startswith("Tumble"):
            yield from offered(inner)
        else:
            yield f"{kind.identifier}.{each.identifier}", each


def operators():
    return [getattr(bpy.ops.tumble, name).get_rna_type() for name in dir(bpy.ops.tumble)]


@pytest.fixture
def settings():
    roots = (bpy.types.Object, bpy.types.PoseBone, bpy.types.Scene)
    found = dict(pair for root in roots for pair in offered(root.bl_rna, "tumble"))
    assert {"TumbleBody.mass", "TumbleOutput.pre_roll", "TumbleBoneJoint.friction"} < set(found)
    return found | dict(pair for kind in operators() for pair in offered(kind))


def test_every_setting_choice_and_button_has_a_tooltip(settings):
    described = settings | {kind.identifier: kind for kind in operators()}
    for name, each in settings.items():
        described |= {f"{name}.{item.name}": item for item in getattr(each, "enum_items", ())}
    bare = ("", "(undocumented operator)")
    assert [name for name, each in described.items() if each.description in bare] == []


def test_every_quantity_has_a_unit(settings):
    def has_unit(each):
        by_blender = each.unit != "NONE" or each.subtype.startswith(("FACTOR", "PERCENT", "COLOR"))
        return by_blender or UNIT.search(each.name) or UNIT_IN_TOOLTIP.search(each.description)

    numbers = {name: each for name, each in settings.items() if each.type == "FLOAT"}
    bare = [name for name, each in numbers.items() if not has_unit(each)]
    assert [name for name in bare if not PURE_NUMBERS.fullmatch(name)] == []
    # Blender would show kilograms multiplied by the cube of the Unit Scale.
    assert [name for name, each in numbers.items() if each.unit == "MASS"] == []
