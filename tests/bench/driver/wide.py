"""Times every step of every shape, and ranks them by distance from what the work should cost."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchError
from .results import Results
from .settings import Settings
from .shapes import SHAPES, Shape, Step
from .tools import program, scratch

STAGING_COMMANDS = ("replay", "migrate")


@dataclass(frozen=True)
class Timing:
    shape: str
    step: Step
    bytes_moved: int
    seconds: float
    cpu_seconds: float


def input_file(settings: Settings, shape: Shape, index: int) -> Path:
    """Written once, and all of a shape's in order, as their positions must rise."""
    step = shape.steps[index]
    path = settings.work / "shapes" / f"{shape.name}.{index}"
    if step.lines and not path.exists():
        path.parent.mkdir(exist_ok=True)
        with (unfinished := path.with_name("unfinished")).open("w") as file:
            file.writelines(step.lines())
        unfinished.rename(path)
    return path


def time_step(settings: Settings, shape: Shape, index: int, folder: Path) -> Timing:
    step = shape.steps[index]
    staging = folder / "staging.xml"
    if step.staging or index == 0:
        staging.write_text(step.staging or shape.staging)
    inputs = [input_file(settings, shape, index)] if step.lines else []
    size = sum(len(path.read_bytes()) for path in inputs)
    words: list[str | Path] = [program(settings), *step.command, *inputs, "--store", "store"]
    if step.command[0] in STAGING_COMMANDS:
        words += ["--staging", staging]
    elif step.command[0] == "api":
        words = [program(settings).parent / "tests/bench/bench_api", staging, "store", *inputs]
    os.sync()
    with (folder / "output").open("w") as output, (folder / "log").open("w") as log:
        began = time.monotonic()
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != step.status:
        raise BenchError(f"{shape.name}, {step.title}: {(folder / 'log').read_text()[-500:]}")
    size += (folder / "output").stat().st_size
    cpu = usage.ru_utime + usage.ru_stime
    print(f"wide: {shape.name}, {step.title}: {cpu:.3f} s of CPU", file=sys.stderr)
    return Timing(shape.name, step, size, seconds, cpu)


def ranking(timings: list[Timing]) -> str:
    """The first shape sets the price of a start, and of a row or its bytes, whichever is more."""
    plain, start = timings[0], timings[1].cpu_seconds

    def distance(timing: Timing) -> float:
        share = max(timing.step.rows / plain.step.rows, timing.bytes_moved / plain.bytes_moved)
        return timing.cpu_seconds / (start + share * (plain.cpu_seconds - start))

    lines = ["| Data | Step | Rows | Time | CPU | Of its price |", "|---|---|---|---|---|---|"]
    lines += [
        f"| {x.shape} | {x.step.title} | {x.step.rows:,} | {x.seconds:.2f} s"
        f" | {x.cpu_seconds:.2f} s | {distance(x):.1f}x |"
        for x in sorted(timings, key=distance, reverse=True)
    ]
    return "\n".join(lines) + "\n"


def wide_stage(settings: Settings, _: Results) -> None:
    timings: list[Timing] = []
    for shape in SHAPES:
        with scratch(settings, "wide") as folder:
            timings += (
                time_step(settings, shape, index, folder) for index in range(len(shape.steps))
            )
    settings.results.mkdir(parents=True, exist_ok=True)
    (settings.results / "wide.md").write_text(table := ranking(timings))
    print(table)
