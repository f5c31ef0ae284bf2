"""What the Avro tests share. Apache Avro's own Python library encodes the messages."""

import base64
import io
import json
import os
import sqlite3
import subprocess
import tempfile
import time
import unittest
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any

from mock_registry import Registry

TOPIC = "shop.public.customer"
ON_STORE = ("--staging", "staging.xml", "--store", "store")
HANG_LIMIT_SECONDS = 90

Schema = Any
Row = dict[str, Any]


def record(name: str, /, **fields: Schema) -> Schema:
    members = [{"name": field, "type": schema} for field, schema in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def optional(schema: Schema) -> Schema:
    return ["null", schema]


def envelope(**columns: Schema) -> Schema:
    source = record(
        "io.debezium.connector.postgresql.Source",
        name="string",
        schema="string",
        table="string",
        ts_ms="long",
        lsn=optional("long"),
    )
    before = optional(record("Value", **columns))
    return record(
        f"{TOPIC}.Envelope", before=before, after=optional("Value"), source=source, op="string"
    )


def change(op: str, row: Row | None, at: int = 1) -> Row:
    source = {
        "name": "shop",
        "schema": "public",
        "table": "customer",
        "ts_ms": at * 1000,
        "lsn": at,
    }
    before, after = (row, None) if op == "d" else (None, row)
    return {"before": before, "after": after, "source": source, "op": op}


KEY = record(f"{TOPIC}.Key", id="int")
NAMED = envelope(id="int", name=optional("string"))


def encode(schema: Schema, datum: Any) -> bytes:
    avro_io = import_module("avro.io")
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of logical types that it leaves alone
        parsed = import_module("avro.schema").parse(json.dumps(schema))
    avro_io.DatumWriter(parsed).write(datum, avro_io.BinaryEncoder(out))
    return out.getvalue()


def prefix(number: int) -> bytes:
    return b"\0" + number.to_bytes(4)


def text_of(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.registry = self.enterContext(closing(Registry()))
        self.ids: dict[str, int] = {}
        self.lines: list[str] = []
        self.stage()

    def stage(self, columns: str = "") -> None:
        table = f"<table name='customer' source='public.customer' key='id'>{columns}</table>"
        (self.folder / "staging.xml").write_text(f"<staging><lu name='C'>{table}</lu></staging>")

    def register(self, schema: Schema) -> int:
        number = self.ids.setdefault(json.dumps(schema), len(self.ids) + 1)
        self.registry.put(f"schemas/ids/{number}", schema)
        return number

    def framed(self, schema: Schema, datum: Any) -> bytes:
        return prefix(self.register(schema)) + encode(schema, datum)

    def send_line(self, **members: Any) -> None:
        place = {"topic": TOPIC, "partition": 0, "offset": len(self.lines)}
        self.lines.append(json.dumps(place | members))

    def send(
        self, value: bytes | None, key: bytes | None = None, headers: dict[str, bytes] | None = None
    ) -> None:
        flat = [part for name, data in (headers or {}).items() for part in (name, text_of(data))]
        self.send_line(encoding="base64", headers=flat, key=text_of(key), payload=text_of(value))

    def insert(self, number: int, name: str = "a", at: int = 1) -> None:
        value = self.framed(NAMED, change("c", {"id": number, "name": name}, at))
        self.send(value, self.framed(KEY, {"id": number}))

    def start(self, *arguments: str, program: str = "IIDFINDER_PROGRAM") -> "subprocess.Popen[str]":
        process = subprocess.Popen(
            [os.environ[program], *arguments],
            cwd=self.folder,
            env=os.environ | {"no_proxy": "*"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: "subprocess.Popen[str]", status: int = 0) -> str:
        """Returns its output, then its log."""
        output, log = process.communicate(timeout=HANG_LIMIT_SECONDS)
        self.assertEqual(process.returncode, status, log)
        return output + log

    def start_replay(self, *flags: str, offline: bool = False) -> "subprocess.Popen[str]":
        (self.folder / "capture").write_text("".join(f"{line}\n" for line in self.lines))
        registry = () if offline else ("--schema-registry", self.registry.url)
        return self.start("replay", *ON_STORE, *registry, *flags, "capture")

    def replay(self, *flags: str, status: int = 0, offline: bool = False) -> str:
        return self.finish(self.start_replay(*flags, offline=offline), status)

    def rows(self) -> list[Row]:
        dump = self.finish(self.start("dump", "--store", "store")).splitlines()
        rows = (json.loads(line, parse_float=Decimal)["row"] for line in dump)
        return sorted(rows, key=lambda row: row["id"])

    def expect_ids(self, *numbers: int) -> None:
        self.assertEqual([row["id"] for row in self.rows()], list(numbers))

    def query(self, sql: str) -> Sequence[Any]:
        with closing(sqlite3.connect(self.folder / "store" / "store.db")) as store:
            return store.execute(sql).fetchall()

    def expect_reasons(self, *parts: str) -> None:
        reasons = [row[0] for row in self.query("SELECT reason FROM _dead_letter ORDER BY id")]
        self.assertEqual(len(reasons), len(parts), reasons)
        for reason, part in zip(reasons, parts, strict=True):
            self.assertIn(part, reason)

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + HANG_LIMIT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
