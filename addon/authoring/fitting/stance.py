"""Which way is up, forward and left for a humanoid."""

from dataclasses import dataclass

import numpy as np

from ....solver.algebra.arrays import Floats
from ...basics.matrices import unit
from .by_names import Roles
from .figure import Figure
from .lines import length, square_to
from .trunk import middle


@dataclass(frozen=True)
class Stance:
    left: Floats
    up: Floats
    forward: Floats


def limb_end(figure: Figure, roles: Roles, end: str, side: str) -> Floats:
    """The wrist or the ankle, even where the hand or foot is not a part."""
    if f"{end}_{side}" in roles:
        return figure.heads[roles[f"{end}_{side}"]]
    lower = roles[f"{'forearm' if end == 'hand' else 'shin'}_{side}"]
    path = figure.longest_path(lower)[0]
    return figure.heads[path[-1]] if len(path) > 1 else figure.tip(lower)


def find_stance(figure: Figure, roles: Roles, sides_are_known: bool = True) -> Stance:
    lefts, rights = (
        figure.heads[[roles[f"{limb}_{side}"] for limb in ("thigh", "shin", "upper_arm")]]
        for side in "lr"
    )
    left = unit((lefts - rights).sum(0))
    ankles = (limb_end(figure, roles, "foot", "l") + limb_end(figure, roles, "foot", "r")) / 2
    up = square_to(middle(figure, roles, "upper_arm") - ankles, left)
    # No one stands quite straight, but a figure is nearly always modelled along an axis.
    axes = np.array([figure.world_up, *np.eye(3), *-np.eye(3)])
    for axis in (axes[(axes[1:] @ up).argmax() + 1], figure.world_up):
        if axis @ up > 0.9 and abs(axis @ left) < 0.05:
            up = axis
            break
    left = square_to(left, up)
    forward = np.cross(left, up)
    if signs_of_facing(figure, roles) @ forward + 0.3 * sides_are_known < 0:
        left, forward = -left, -forward
    return Stance(left, up, forward)


def signs_of_facing(figure: Figure, roles: Roles) -> Floats:
    """Toes point forward, knees bend forward and elbows back. Failing those, figures face -Y."""
    signs = np.array([0.0, -0.01, 0.01])
    for side in "lr":
        hip, knee = figure.heads[[roles[f"thigh_{side}"], roles[f"shin_{side}"]]]
        shoulder, elbow = figure.heads[[roles[f"upper_arm_{side}"], roles[f"forearm_{side}"]]]
        ankle, wrist = (limb_end(figure, roles, end, side) for end in ("foot", "hand"))
        signs += 0.3 * (unit(knee - hip) - unit(ankle - knee))
        signs += 0.3 * (unit(wrist - elbow) - unit(elbow - shoulder))
        if f"foot_{side}" in roles:
            toward = toe(figure, roles[f"foot_{side}"]) - ankle
            signs += 3 * toward / (length(ankle - knee) + 1e-300)
    return signs


def toe(figure: Figure, foot: int) -> Floats:
    bones = figure.subtree(foot)
    if figure.area[bones].any():
        return 2 * np.average(figure.centres[bones], 0, figure.area[bones]) - figure.heads[foot]
    last = figure.longest_path(foot)[0][-1]
    return figure.tip(last) if figure.has_true_tails else figure.heads[last]
