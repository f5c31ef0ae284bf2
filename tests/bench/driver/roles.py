"""What a finder and its workers each spend on a message, for docs/scaling.md."""

import json
import os
import re
import signal
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from . import stream as streams
from .broker import Broker, loaded_broker
from .enriched import WRONG_TOTALS, with_totals
from .errors import BenchError
from .meter import Meter
from .report import table
from .results import Results, machine
from .settings import Settings
from .store import Store, new_store
from .stream import Tallies

FEED, PARTITIONS = "bench.feed", 12
LOOK_EVERY_SECONDS = 0.5


@dataclass(frozen=True)
class Cost:
    role: str
    cpu_seconds: float
    kept_bytes: int
    written_bytes: int | None = None
    memory_bytes: int | None = None
    thread_seconds: float | None = None

    def cells(self, messages: int) -> list[str]:
        return [
            self.role,
            f"{self.cpu_seconds / messages * 1e6:.2f}",
            "" if self.thread_seconds is None else f"{self.thread_seconds / messages * 1e6:.2f}",
            f"{self.kept_bytes / messages:.0f}",
            "" if self.written_bytes is None else f"{self.written_bytes / messages:.0f}",
            "" if self.memory_bytes is None else f"{self.memory_bytes / 1e6:.0f} MB",
        ]


def database_bytes(path: Path) -> int:
    """With what is in its log, but not the log's own room."""
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(database.execute(query).fetchone()[0])


def cost_of(role: str, meter: Meter) -> Cost:
    """Waits for its end. What it wrote can be read until it is reaped."""
    busiest = 0.0
    while not meter.exited():
        with suppress(OSError):
            for thread in Path(f"/proc/{meter.pid}/task").iterdir():
                busiest = max(busiest, int((thread / "schedstat").read_text().split()[0]) / 1e9)
        time.sleep(LOOK_EVERY_SECONDS / 10)
    lines = Path(f"/proc/{meter.pid}/io").read_text().splitlines()
    counts = dict(line.split(": ") for line in lines)
    meter.succeed()
    run = meter.run()
    kept = sum(map(database_bytes, meter.folders[0].rglob("store.db")))
    return Cost(role, run.cpu_seconds, kept, int(counts["write_bytes"]), run.memory_bytes, busiest)


def shards_of(worker: Store) -> Iterator[Path]:
    return worker.database.parent.glob("*/store.db")


def tallies_of(worker: Store) -> Tallies:
    tallies = dict.fromkeys(worker.stream.tallies, (0, 0))
    for shard in shards_of(worker):
        store = replace(worker, folder=shard.parent)
        for name, (rows, total) in tallies.items():
            more = store.first_row(f"SELECT count(*), total(CAST(_iid AS INTEGER)) FROM {name}")
            tallies[name] = (rows + more[0], total + int(more[1]))
        if wrong := store.first_row(WRONG_TOTALS)[0]:
            raise BenchError(f"the totals of {wrong} customers in {shard} are wrong")
    return tallies


def is_current(store: dict[str, Any]) -> bool:
    return not store["lag"] and not any(unit["sync"]["due"] for unit in store["lus"])


def is_idle(meter: Meter) -> bool:
    """Whether it serves every shard, and has read nothing and synced nothing for a while."""
    if meter.exited():
        raise meter.failure("ended")
    with suppress(HTTPError):
        if url := re.search(r"http://127\.0\.0\.1:\d+", meter.log.read_text()):
            looks = []
            for _ in range(2):
                with build_opener(ProxyHandler({})).open(f"{url[0]}/v1/status") as answer:
                    stores = json.load(answer)["stores"]
                looks.append([store["commit"] for store in stores if is_current(store)])
                time.sleep(LOOK_EVERY_SECONDS)
            return len(looks[0]) == PARTITIONS and looks[0] == looks[1]
    return False


def finish_worker(role: str, worker: Store, meter: Meter) -> Cost:
    while not is_idle(meter):
        time.sleep(LOOK_EVERY_SECONDS)
    os.kill(meter.pid, signal.SIGTERM)
    cost = cost_of(role, meter)
    worker.stream.check(role, tallies_of(worker))
    return cost


def measure(settings: Settings, stream: streams.Stream, broker: Broker) -> Iterator[Cost]:
    def new_role(stack: ExitStack) -> Store:
        store = stack.enter_context(new_store(settings, stream))
        with_totals(stream).write(store.scratch / "staging.xml")
        return replace(store, staging=store.scratch / "staging.xml")

    run = ("run", "--brokers", broker.address, "--until-end")
    work = ("worker", "--brokers", broker.address, "--feed", FEED, "--listen", "0")
    for role, flags in ("a single process", ()), ("standby", ("--workers",)):
        with ExitStack() as stack:
            store = new_role(stack)
            yield cost_of(role, stack.enter_context(store.start(*run, *flags)))
            store.check()

    with ExitStack() as stack:
        finder, worker = new_role(stack), new_role(stack)
        broker_before = broker.cpu_seconds()
        following = stack.enter_context(worker.start(*work))
        feed = ("--workers", "--feed", FEED, "--feed-partitions", str(PARTITIONS))
        yield cost_of("finder", stack.enter_context(finder.start(*run, *feed)))
        yield finish_worker("workers, following", worker, following)
        logs = [log.stat().st_size for log in broker.folder.glob(f"data/{FEED}-*/*.log")]
        yield Cost("broker, and the feed", broker.cpu_seconds() - broker_before, sum(logs))

    with ExitStack() as stack:
        worker = new_role(stack)
        yield finish_worker("workers, rebuilding", worker, stack.enter_context(worker.start(*work)))


def roles_stage(settings: Settings, results: Results) -> None:
    stream = streams.standard(settings)
    with loaded_broker(settings, stream, stream.messages) as broker:
        rows = [cost.cells(stream.messages) for cost in measure(settings, stream, broker)]
    heading = ("Role", "CPU, µs", "Busiest thread, µs", "Kept, bytes", "Written, bytes", "Memory")
    text = f"For each of {stream.messages:,} messages; {machine()}.\n\n{table(heading, rows)}"
    results.folder.mkdir(parents=True, exist_ok=True)
    (results.folder / "roles.md").write_text(text)
    print(text)
