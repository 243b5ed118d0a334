"""What several messages say in the same words."""


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


def mass_text(kilograms: float) -> str:
    return f"{kilograms:,.0f} kg" if kilograms >= 100 else f"{kilograms:.3g} kg"


def length_text(metres: float) -> str:
    if metres < 1e-5:
        return "under 0.01 mm"
    if metres < 0.01:
        return f"{metres * 1000:.2g} mm"
    return f"{metres * 1000:.0f} mm" if metres < 1 else f"{metres:.2f} m"


def speed_text(metres_a_second: float) -> str:
    return f"{metres_a_second:.{1 if abs(metres_a_second) >= 1 else 2}f} m/s"


def list_text(items: list[str], most: int) -> str:
    """The first few, and how many more."""
    shown, others = ", ".join(items[:most]), len(items) - most
    return f"{shown} and {others} more" if others > 0 else shown


def names_text(names: list[str], most: int) -> str:
    return list_text([f'"{name}"' for name in names], most)


def node_text(name: str, bone: str = "") -> str:
    return f'bone "{bone}" of "{name}"' if bone else f'"{name}"'


def pair_text(a: str, bone_a: str, b: str, bone_b: str) -> str:
    """Of two objects or bones, or of the first if there is no second."""
    if a == b and bone_a and bone_b:
        return f'bones "{bone_a}" and "{bone_b}" of "{a}"'
    return f"{node_text(a, bone_a)} and {node_text(b, bone_b)}" if b else node_text(a, bone_a)
