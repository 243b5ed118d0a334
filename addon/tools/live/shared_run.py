"""The one background run that the preview and the Bake button share."""

from ....solver import Recording, Shot
from ....solver.shots.files.digests import shot_digest
from ...workers.simulator import BackgroundRun, Simulator

recording_cache: dict[str, Recording] = {}
"""Whole recordings that need not be simulated again, by the digests of their shots."""
simulator = Simulator()
_shared: dict[str, BackgroundRun] = {}
"""One at most, by the digest of its shot."""


def run_of(shot: Shot, recording: Recording | None = None) -> BackgroundRun:
    """The last run if it is of an equal shot. Otherwise that is stopped, and a new one begun."""
    digest = shot_digest(shot)
    if digest not in _shared:
        drop_run()
        _shared[digest] = BackgroundRun(shot, recording or recording_cache.get(digest, simulator))
    return _shared[digest]


def existing_run(shot: Shot) -> BackgroundRun | None:
    if not _shared and not recording_cache:
        return None
    digest = shot_digest(shot)
    if digest in _shared or digest not in recording_cache:
        return _shared.get(digest)
    return BackgroundRun(shot, recording_cache[digest])


def drop_run() -> None:
    """The worker stays, ready for the next."""
    for run in _shared.values():
        if run.is_running:
            simulator.stop()
        run.is_dropped = True
    _shared.clear()


def shut_down() -> None:
    simulator.close()
    drop_run()
