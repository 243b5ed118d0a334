"""Long work as a generator that yields often, so that the interface can take it in slices."""

from collections.abc import Callable, Generator
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Steps: TypeAlias = Generator[None, None, Result]


def finished(steps: Generator[Any, None, Result]) -> Result:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


class stepwise(Generic[Arguments, Result]):
    """A function that runs to its end when called. Its `steps` gives the generator."""

    def __init__(self, steps: Callable[Arguments, Steps[Result]]) -> None:
        self.steps, self.__doc__ = steps, steps.__doc__

    def __call__(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return finished(self.steps(*arguments, **options))
