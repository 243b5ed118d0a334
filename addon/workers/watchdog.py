"""End a worker and remove its folder when Blender has gone. Usage: watchdog.py PID FOLDER

A worker in a long native call, such as CoACD's, cannot notice that itself. The pipe to this
process closes when Blender ends, however that happens.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress


def main(worker: int, folder: str) -> None:
    sys.stdin.buffer.read()
    with suppress(OSError):  # It has ended already.
        os.kill(worker, getattr(signal, "SIGKILL", signal.SIGTERM))
    for _ in range(20):  # It may hold its files, or add one, for a moment longer.
        shutil.rmtree(folder, ignore_errors=True)
        if not os.access(folder, os.F_OK):
            return
        time.sleep(0.1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
