"""A small shop with some of everything that can go wrong, consumed from an embedded cluster."""

import atexit
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from email.message import Message
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("IIDFINDER_BUILD", "build")
STAGING = Path(__file__).with_name("staging.xml")
PATIENCE_SECONDS = 30

MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
ODD_IID = "a/b:ü?#%+ <b>&"
LONG_NUMBER = 9007199254740993
BUYERS = range(1000, 1030)

T = TypeVar("T")


def wait_for(look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError("what the test waited for did not happen")
        time.sleep(0.02)
    return found


def record(table: str, payload: str) -> str:
    line = {"topic": f"shop.public.{table}", "partition": 0, "offset": 0, "payload": payload}
    return json.dumps(line) + "\n"


def change(table: str, op: str = "c", /, **row: object) -> str:
    source = {"name": "shop", "db": "shop", "schema": "public", "table": table}
    source_time = {"lsn": time.monotonic_ns(), "ts_ms": time.time_ns() // 1_000_000}
    images = {"before": row, "after": None} if op == "d" else {"before": None, "after": row}
    return record(table, json.dumps({**images, "source": source | source_time, "op": op}))


def stock() -> list[str]:
    lines = [
        change("customer", id=1, name="Harbour Cafe"),
        change("customer", id=2, name="Station Kiosk"),
        change("customer", id=3, name="Gone"),
        change("customer", id=ODD_IID, name=MARKUP, **{"<i>column</i>": LONG_NUMBER}),
        change("customer", id="..", name="Dots"),
        change("address", id=1, customer_id=1, street="4 Quay Road", floor=None),
        change("visit", customer_id=1, channel="by phone"),
        change("visit", customer_id=1, channel="by phone"),
        change("product", id=7, name="Espresso beans"),
        change("product", id=8, name="Paper cups"),
        change("orders", id=101, customer_id=1, total=61.25),
        change("orders", id=102, customer_id=2, total=28.75),
        change("orders", id=103, customer_id=404, total=5),
        change("orders", id=104, customer_id=3, total=5),
        change("orders", id=105, customer_id=None, total=5),
        change("orders", id=MARKUP, customer_id=MARKUP, total=5),
        change("order_line", order_id=101, line_no=1, product_id=7, quantity=3),
        change("order_line", order_id=101, line_no=2, product_id=7, quantity=1),
        change("order_line", order_id=103, line_no=1, product_id=7, quantity=1),
        change("customer", "d", id=3),
        change("orders", note=MARKUP),
    ]
    for buyer in BUYERS:
        lines.append(change("customer", id=buyer, name=f"Buyer {buyer}"))
        lines.append(change("orders", id=buyer, customer_id=buyer, total=1))
        lines.append(change("order_line", order_id=buyer, line_no=1, product_id=7, quantity=1))
    return lines


class Answer(NamedTuple):
    status: int
    headers: Message
    text: str


class Server:
    def __init__(self, log: Path, *arguments: str | Path) -> None:
        with log.open("w") as errors:
            command = [BUILD / "iidfinder", *arguments, "--listen", "127.0.0.1:0"]
            self.process = subprocess.Popen(command, stderr=errors)
        atexit.register(self.stop)
        self.url: str = wait_for(lambda: re.search(r"listening on (.*)\n", log.read_text()))[1]

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def ask(self, path: str, method: str = "GET", headers: dict[str, str] | None = None) -> Answer:
        request = urllib.request.Request(self.url + path, method=method, headers=headers or {})
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return Answer(response.status, response.headers, response.read().decode())

    def status(self) -> Any:
        return json.loads(self.ask("/v1/status").text)["stores"][0]


class Shop:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="iidfinder-console-"))
        atexit.register(shutil.rmtree, self.folder)
        self.store = self.folder / "store"
        tool = BUILD / "tests" / "tools" / "mock_cluster"
        cluster = subprocess.Popen(tool, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        atexit.register(cluster.communicate)
        assert cluster.stdout
        self.brokers = cluster.stdout.readline().strip()
        self.sent = 0
        self.produce(stock())
        flags = ("--staging", STAGING, "--store", self.store, "--brokers", self.brokers)
        self.server = Server(self.folder / "run.log", "run", *flags)
        wait_for(self.has_settled)

    def produce(self, lines: list[str]) -> None:
        capture = self.folder / "capture.jsonl"
        capture.write_text("".join(lines))
        tool = BUILD / "tests" / "tools" / "load_capture"
        subprocess.run([tool, self.brokers, capture], check=True)
        self.sent += len(lines)

    def has_settled(self) -> bool:
        status = self.server.status()
        return bool(status["messages"] == self.sent and status["lus"][0]["sync"]["due"] == 0)

    def serve(self, *flags: str | Path) -> Server:
        """Starts a second server on the same store."""
        return Server(self.folder / "serve.log", "serve", "--store", self.store, *flags)


@functools.cache
def shop() -> Shop:
    return Shop()
