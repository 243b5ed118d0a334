"""What all test runs share: a compiled solver, an empty Blender profile, a safe way out of bpy."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

_ALONE = "TUMBLE_TEST_ALONE"
_SLOW = set(Path(__file__).with_name("slow.txt").read_text(encoding="utf-8").splitlines())


def pytest_configure(config):
    config.addinivalue_line("markers", "generates_rigify: before 4.4, runs in its own process")
    config.addinivalue_line("markers", "slow: listed in tests/slow.txt")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Before parallel workers start, so that no test waits for it or sees it under way."""
    if session.config.option.collectonly:
        return
    from tumble.solver.compiling import provider

    if provider.is_compiling():
        print("Compiling the solver, which takes about a minute.", file=sys.stderr, flush=True)
        provider.wait()
    if provider.failure is not None:  # Uncompiled, the tests would take hours.
        pytest.exit(provider.failure, returncode=1)


def pytest_itemcollected(item):
    function = item.nodeid.partition("[")[0]
    if function in _SLOW or function.partition("::")[0] in _SLOW:
        item.add_marker("slow")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Once Blender 4.2 or 4.3 has generated a Rigify rig, exporting a later file may crash."""
    if not pyfuncitem.get_closest_marker("generates_rigify") or _ALONE in os.environ:
        return None
    app = sys.modules["bpy"].app
    if app.version >= (4, 4):
        return None
    runner = [sys.executable, "-m", "pytest"]
    if app.binary_path:  # Its own arguments, up to the folder that holds pytest.
        runner = [app.binary_path, *sys.argv[1 : sys.argv.index("--") + 2]]
    command = [*runner, "-p", "no:cacheprovider", pyfuncitem.nodeid]
    subprocess.run(
        command, cwd=pyfuncitem.config.rootpath, env={**os.environ, _ALONE: ""}, check=True
    )
    return True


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
