"""Force fields and blasts, as plain records."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class ForceField:
    pass


@dataclass(frozen=True, eq=False)
class Blast:
    pass
