"""Colliders, joints and gizmos in the viewport."""


def register() -> None:
    pass


def unregister() -> None:
    pass
