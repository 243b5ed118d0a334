"""The failure that the command explains instead of showing a traceback."""


class CommandError(Exception):
    """Something the user can put right. The message is all that they see."""
