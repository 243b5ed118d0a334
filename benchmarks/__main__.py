"""Measure Tumble beside other engines, and write the figures as Markdown, JSON and a plot."""

import argparse
import json
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from tumble.solver import wait_until_compiled

from . import machine
from .engines import ENGINES
from .jobs import Runner
from .parts import LONG, PARTS, Options
from .scenes import SCENES
from .tables import table


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, help="the default is all but aim and memory")
    add(
        "--scenes", nargs="+", choices=SCENES, help="for compare, cores, realtime, stages and takes"
    )
    add("--engines", nargs="+", choices=ENGINES, help="the default is all that are installed")
    add("--quick", action="store_true", help="tiny scenes, only to see that everything runs")
    add("--long", action="store_true", help="add the aim part, and memory: 10,000 cubes, baked")
    add("--frames", type=_positive, help="the default is 240, or 24 with --quick")
    add("--repeats", type=_positive, default=1, help="keep the quickest of this many runs")
    add("--out", type=Path, default=Path("out"), help="the folder to write to")
    arguments = parser.parse_args()
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f'cannot make the folder "{arguments.out}": {error.strerror}')
    return arguments


def _installed(engines: list[str]) -> list[str]:
    for engine in (ENGINES[name] for name in engines):
        if not engine.installed:
            print(f'"{engine.title}" is left out: it needs {engine.package}.', file=sys.stderr)
    return [name for name in engines if ENGINES[name].installed]


def _plot(runner: Runner, first: int, path: Path) -> None:
    if not find_spec("matplotlib"):
        print("The plot is left out: it needs matplotlib.", file=sys.stderr)
    elif results := runner.results[first:]:
        from .plot import draw

        draw(results, path)


def main() -> int:
    arguments = _arguments()
    options = Options(
        arguments.quick, arguments.frames or (24 if arguments.quick else 240), arguments.scenes
    )
    if not wait_until_compiled():
        sys.exit("The solver is not compiled, so its times would mean nothing.")
    runner = Runner(_installed(arguments.engines or list(ENGINES)), arguments.repeats)
    parts = arguments.parts or [name for name in PARTS if name not in LONG]
    facts, page = machine.describe(), arguments.out / "bench.md"
    sections = ["## Machine", table(list(facts), [list(facts.values())])]
    runs = {}
    for name in dict.fromkeys([*parts, *(LONG if arguments.long else ())]):
        (title, part), first = PARTS[name], len(runner.results)
        sections += [f"## {title}", part(runner, options)]
        runs[name] = [asdict(result) for result in runner.results[first:]]
        if name == "scaling":
            _plot(runner, first, arguments.out / "scaling.png")
        # After each part, so that a run that is stopped keeps what it has.
        failures = [f"Failed: {label}." for label in runner.failures]
        page.write_text("\n\n".join(sections + failures) + "\n", encoding="utf-8")
        data = {
            "machine": facts,
            "repeats": runner.repeats,
            "parts": runs,
            "failed": runner.failures,
        }
        page.with_suffix(".json").write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")
    print(page.read_text(encoding="utf-8"))
    return 1 if runner.failures else 0


if __name__ == "__main__":
    sys.exit(main())
