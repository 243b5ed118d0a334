"""Simulate in the background, and show the result without keys."""


def register() -> None:
    pass


def unregister() -> None:
    pass
