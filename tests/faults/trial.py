"""What all trials share: the program, a folder for each, and the state that they compare."""

import contextlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shop import STAGING

BUILD = Path(os.environ["IIDFINDER_BUILD"]).resolve()
AT_LENGTH = bool(os.environ.get("IIDFINDER_FAULTS_AT_LENGTH"))
SEED = int(os.environ.get("IIDFINDER_FAULTS_SEED", "1"))
ON_STORE = ("--staging=staging.xml", "--store=store")
DONE = (0, 3)
WAIT_LIMIT_S = 90

State = dict[str, Any]


def preloading(library: str) -> dict[str, str]:
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": f"{BUILD}/tests/faults/lib{library}.so", "ASAN_OPTIONS": options}


class Trial(unittest.TestCase):
    """Each test runs in a folder of its own, which has the shop's staging.xml."""

    maxDiff = 2000

    def setUp(self) -> None:
        self.random = random.Random(SEED)
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        Path("staging.xml").write_text(STAGING)
        self.logs: dict[subprocess.Popen[bytes], Path] = {}

    def start(self, *words: str, **variables: str) -> subprocess.Popen[bytes]:
        log = Path(f"{len(self.logs)}.log").resolve()
        with log.open("w") as errors, log.with_suffix(".out").open("w") as output:
            process = subprocess.Popen(
                [BUILD / "iidfinder", *words],
                stdout=output,
                stderr=errors,
                env=os.environ | variables,
            )
        self.logs[process] = log
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def log_of(self, process: subprocess.Popen[bytes]) -> str:
        return self.logs[process].read_text(errors="replace")

    def finish(self, process: subprocess.Popen[bytes], *statuses: int) -> str:
        """Gives its log."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(WAIT_LIMIT_S)
        if process.poll() not in (statuses or DONE):
            output = self.logs[process].with_suffix(".out").read_text(errors="replace")[:1000]
            self.fail(f"{process.args!r}: status {process.poll()}\n{output}{self.log_of(process)}")
        return self.log_of(process)

    def output(self, *words: str) -> str:
        process = self.start(*words)
        self.finish(process)
        return self.logs[process].with_suffix(".out").read_text()

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + WAIT_LIMIT_S
        while not condition():
            if time.monotonic() > deadline:
                running = [each for each in self.logs if each.poll() is None] or list(self.logs)
                self.fail(f"waited in vain\n{self.log_of(running[-1])}")
            time.sleep(0.03)

    def query(self, sql: str, store: str = "store") -> list[Any]:
        path = f"file:{store}/store.db?mode=ro"
        with contextlib.closing(sqlite3.connect(path, uri=True)) as db:
            return db.execute(sql).fetchall()

    def count(self, sql: str) -> int:
        """0 while there is no store."""
        try:
            return sum(number or 0 for (number,) in self.query(sql))
        except sqlite3.OperationalError:
            return 0

    def committed(self) -> int:
        return self.count("SELECT value FROM _count WHERE name = 'messages'")

    def rows(self, store: str = "store") -> list[str]:
        dump = self.output("dump", f"--store={store}").splitlines()
        return sorted(json.dumps(json.loads(line), sort_keys=True) for line in dump)

    def state(self, store: str = "store") -> State:
        """Of a store in which `verify` finds nothing."""
        self.output("verify", f"--store={store}")
        return {
            "rows": self.rows(store),
            "letters": self.query("SELECT value FROM _dead_letter ORDER BY value", store),
            "messages": self.query("SELECT value FROM _count WHERE name = 'messages'", store),
        }

    def expect_state(self, wanted: State, store: str = "store") -> None:
        for part, found in self.state(store).items():
            if found != wanted[part]:
                lacking, extra = set(wanted[part]) - set(found), set(found) - set(wanted[part])
                self.fail(f"{part}: lacks {sorted(lacking)[:3]}, and has {sorted(extra)[:3]}")

    def copy_store(self, source: str, target: str) -> None:
        shutil.rmtree(target, ignore_errors=True)
        if Path(source).exists():
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("control"))
