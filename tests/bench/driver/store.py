"""An iidfinder store: the commands that write it, and reads through its views."""

import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .figures import Run
from .meter import Meter
from .settings import Settings
from .stream import Stream
from .tools import Argument, program, scratch


@dataclass(frozen=True)
class Store:
    program: Path
    stream: Stream
    scratch: Path
    staging: Path
    folder: Path = Path("store")

    @property
    def database(self) -> Path:
        return self.scratch / self.folder / "store.db"

    def start(self, command: str, *arguments: Argument) -> Meter:
        """Starts iidfinder with its default settings."""
        folder = self.database.parent
        flags = ("--staging", self.staging, "--store", folder)
        return Meter([self.program, command, *flags, *arguments], self.scratch / "log", [folder])

    def complete(self, command: str, *arguments: Argument) -> Run:
        with self.start(command, *arguments) as meter:
            meter.succeed()
        return meter.run()

    def first_row(self, query: str, *parameters: str) -> Any:
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as reader:
            return reader.execute(query, parameters).fetchone()

    def check(self) -> None:
        tables = list(self.stream.tallies)
        queries = [f"SELECT count(*), sum(CAST(_iid AS INTEGER)) FROM {name}" for name in tables]
        with ThreadPoolExecutor() as pool:
            tallies = dict(zip(tables, pool.map(self.first_row, queries), strict=True))
        self.stream.check("iidfinder", tallies)


@contextmanager
def new_store(settings: Settings, stream: Stream) -> Iterator[Store]:
    with scratch(settings, "iidfinder") as folder:
        yield Store(program(settings), stream, folder, stream.staging)
