"""Measures the time from starting iidfinder, after a kill, to its first commit.

Each start names the files that the store has applied and then a new backlog, whose first message
adds a customer. Once a reader sees that customer, the process is killed for the next start.
"""

import json
import time
from itertools import islice
from pathlib import Path
from typing import TextIO

from .store import Store

RESTARTS = 3
BACKLOG_MESSAGES = 125_000
FIRST_MARKER_ID = 2_000_000_000
POLL_SECONDS = 0.005
LIMIT_SECONDS = 120


def write_backlog(path: Path, marker_id: int, changes: TextIO) -> None:
    following = changes.readline()
    source = json.loads(following)["source"] | {"table": "customer"}
    row = {"id": marker_id, "name": "marker", "email": "", "tier": 1, "updated_at": 0}
    marker = {"before": None, "after": row, "source": source, "op": "c"}
    with path.open("w") as backlog:
        backlog.writelines([json.dumps(marker), "\n", following])
        backlog.writelines(islice(changes, BACKLOG_MESSAGES))


def seconds_to_marker(store: Store, backlog: Path, marker_id: int) -> float:
    with store.start("replay", *store.stream.topic_files, backlog) as meter:
        while meter.elapsed() < LIMIT_SECONDS:
            exited = meter.exited()
            if store.first_row("SELECT 1 FROM customer WHERE _iid = ?", str(marker_id)):
                return meter.elapsed()
            if exited:
                break
            time.sleep(POLL_SECONDS)
        raise meter.failure("did not commit its backlog's first message")


def restart_seconds(store: Store) -> list[float]:
    times = []
    with store.stream.next_file.open() as changes:
        for index in range(RESTARTS + 1):
            backlog = store.scratch / f"backlog-{index}.jsonl"
            write_backlog(backlog, FIRST_MARKER_ID + index, changes)
            times.append(seconds_to_marker(store, backlog, FIRST_MARKER_ID + index))
    # The first start followed a clean exit.
    return times[1:]
