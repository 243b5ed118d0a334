"""Run a command for as long as it is wanted. Usage: guard.py COMMAND...

CoACD is one long call, which cannot notice that Blender has gone. So this process waits on a pipe
in its stead. Each byte asks whether the command has ended, and the pipe closes when Blender stops
the cut or itself ends, however that happens.
"""

import os
import subprocess
import sys


def main(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=sys.stderr)
    try:
        while os.read(sys.stdin.fileno(), 4096) and child.poll() is None:
            pass
    finally:
        child.kill()
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) != 0)
