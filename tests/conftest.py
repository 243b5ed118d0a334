"""What every test run shares: an empty Blender profile, and a safe way out of bpy."""

import os
import sys
import tempfile

import pytest


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config):
    # bpy reads this on import. It keeps the developer's preferences and extensions out of reach.
    with tempfile.TemporaryDirectory(prefix="tumble-", ignore_cleanup_errors=True) as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        status = yield
    if "bpy" in sys.modules:
        # bpy 4.2 can crash, and 4.5 hang, while the interpreter shuts down.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(status))
    return status
