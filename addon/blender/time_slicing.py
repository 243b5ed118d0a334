"""Long work as a generator that yields often, so that the interface can take it in slices."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

Result = TypeVar("Result")
Sign = TypeVar("Sign")
Arguments = ParamSpec("Arguments")
Steps: TypeAlias = Generator[None, None, Result]

_SLICE = 0.06
"""Seconds of work, after which the window gets its turn."""


def run_to_end(steps: Generator[Any, None, Result]) -> Result:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def in_time_slices(
    steps: Generator[Any, None, Result], sign: Sign
) -> Generator[Sign, None, Result]:
    """The same work in fewer steps, each of which yields the `sign`."""
    with closing(steps):
        try:
            while True:
                until = time.process_time() + _SLICE
                while time.process_time() < until:
                    next(steps)
                yield sign
        except StopIteration as end:
            return end.value


def finish_on_close(steps: Steps[Result]) -> Steps[Result]:
    """Closing it does the rest at once."""
    try:
        while True:
            next(steps)
            yield
    except StopIteration as end:
        return end.value
    except GeneratorExit:
        run_to_end(steps)
        raise


class stepwise(Generic[Arguments, Result]):
    """A function that runs to its end when called. Its `steps` gives the generator."""

    def __init__(self, steps: Callable[Arguments, Steps[Result]]) -> None:
        self.steps, self.__doc__ = steps, steps.__doc__

    def __call__(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return run_to_end(self.steps(*arguments, **options))
