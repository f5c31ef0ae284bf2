"""Builds the programs that the benchmark runs, and gives them empty folders to work in."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .settings import ROOT, Settings

BENCH = ROOT / "tests" / "bench"
PACKAGES = ("build-essential", "cmake", "pkg-config", "librdkafka-dev", "libsqlite3-dev")

Argument = str | int | Path


def call(*command: Argument) -> str:
    """Runs a command to its successful end and returns its output."""
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def build(settings: Settings) -> None:
    call(ROOT / "scripts" / "packages", *PACKAGES)
    folder = settings.work / "tools"
    # CMake refuses a folder that another checkout configured.
    (folder / "CMakeCache.txt").unlink(missing_ok=True)
    call("cmake", "-S", BENCH, "-B", folder, "-DCMAKE_BUILD_TYPE=Release")
    call("cmake", "--build", folder, "--parallel")
    if "iidfinder" in settings.only and not settings.program:
        targets = ("--target", "iidfinder", "bench_api")
        call(ROOT / "scripts" / "build", "-DBUILD_TESTING=ON", *targets)


def tool(settings: Settings, name: str) -> Path:
    return settings.work / "tools" / f"bench_{name}"


def program(settings: Settings) -> Path:
    return settings.program or ROOT / os.environ.get("IIDFINDER_BUILD", "build") / "iidfinder"


@contextmanager
def scratch(settings: Settings, name: str) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=settings.work))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)
