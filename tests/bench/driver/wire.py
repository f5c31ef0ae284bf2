"""The shop's Debezium messages, rewritten in each format as its producer would send them."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

Row = dict[str, Any]
compact = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Change:
    message: Row
    offset: int

    @property
    def source(self) -> Row:
        return dict(self.message["source"])

    @property
    def op(self) -> str:
        return str(self.message["op"])

    @property
    def table(self) -> str:
        return str(self.message["source"]["table"])

    @property
    def row(self) -> Row:
        return dict(self.message["after"] or self.message["before"])

    @property
    def key(self) -> Row:
        names = ("order_id", "line_no") if self.table == "order_line" else ("id",)
        return {name: self.row[name] for name in names}

    @property
    def old(self) -> Row:
        after = self.message["after"]
        return {name: was for name, was in self.message["before"].items() if was != after[name]}


@dataclass(frozen=True)
class Saved:
    line: str
    message_bytes: int  # of the key and value in it, as Kafka would carry them


def bare(value: Row) -> Saved:
    line = compact(value)
    return Saved(line, len(line))


Shape = tuple[tuple[str, bool], ...]


def shape_of(row: Row) -> Shape:
    """Each column's name, and whether it is text."""
    return tuple((name, isinstance(value, str)) for name, value in row.items())


@cache
def connect_schema(table: str, row: Shape, source: Shape) -> str:
    def struct(shape: Shape, field: str, name: str) -> Row:
        fields = [
            {"type": "string" if is_text else "int64", "optional": True, "field": column}
            for column, is_text in shape
        ]
        return {"type": "struct", "fields": fields, "optional": True, "name": name, "field": field}

    fields = [
        struct(row, "before", f"shop.public.{table}.Value"),
        struct(row, "after", f"shop.public.{table}.Value"),
        struct(source, "source", "io.debezium.connector.postgresql.Source"),
        struct((("id", True), ("total_order", False)), "transaction", "event.block"),
        {"type": "string", "optional": False, "field": "op"},
        {"type": "int64", "optional": True, "field": "ts_ms"},
    ]
    return compact({"type": "struct", "fields": fields, "name": f"shop.public.{table}.Envelope"})


def wrapped(change: Change) -> Saved:
    schema = connect_schema(change.table, shape_of(change.row), shape_of(change.source))
    line = f'{{"schema":{schema},"payload":{compact(change.message)}}}'
    return Saved(line, len(line))


def flattened(change: Change) -> Saved:
    source = change.source
    metadata = {f"__{name}": source[name] for name in ("schema", "table", "lsn")}
    metadata |= {"__source_ts_ms": source["ts_ms"], "__op": change.op}
    return bare(change.row | metadata | {"__deleted": compact(change.op == "d")})


def flattened_alone(change: Change) -> Saved:
    """Only a tombstone tells of a delete, so this is saved with keys, as by `kcat -K`."""
    key, value = compact(change.key), "" if change.op == "d" else compact(change.row)
    return Saved(f"{key}\t{value}", len(key) + len(value))


def goldengate_metadata(change: Change) -> Row:
    source = change.source
    time = datetime.fromtimestamp(source["ts_ms"] / 1000, UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
    return {
        "table": f"PUBLIC.{change.table.upper()}",
        "op_type": {"u": "U", "d": "D"}.get(change.op, "I"),
        "op_ts": time,
        "current_ts": time.replace(" ", "T"),
        "pos": f"{source['lsn']:020}",
    }


def in_capitals(row: Row) -> Row:
    return {name.upper(): value for name, value in row.items()}


def goldengate(change: Change) -> Saved:
    names = [name for name in ("before", "after") if change.message[name]]
    images = {name: in_capitals(change.message[name]) for name in names}
    return bare(goldengate_metadata(change) | images)


def goldengate_row(change: Change) -> Saved:
    return bare(goldengate_metadata(change) | in_capitals(change.row))


OPERATIONS = {"r": "insert", "c": "insert", "u": "update", "d": "delete"}


def maxwell(change: Change) -> Saved:
    source = change.source
    message = {"database": "public", "table": change.table, "type": OPERATIONS[change.op]}
    details = {"ts": source["ts_ms"] // 1000, "xid": source["txId"], "commit": True}
    old = {"old": change.old} if change.op == "u" else {}
    return bare(message | details | {"data": change.row} | old)


def canal(change: Change) -> Saved:
    def as_text(row: Row) -> list[Row]:
        return [{name: str(value) for name, value in row.items()}]

    shape = shape_of(change.row)
    return bare(
        {
            "data": as_text(change.row),
            "database": "public",
            "es": change.source["ts_ms"],
            "id": change.offset,
            "isDdl": False,
            "mysqlType": {name: "varchar(255)" if text else "bigint(20)" for name, text in shape},
            "old": as_text(change.old) if change.op == "u" else None,
            "pkNames": list(change.key),
            "sql": "",
            "sqlType": {name: 12 if text else -5 for name, text in shape},
            "table": change.table,
            "ts": change.message["ts_ms"],
            "type": OPERATIONS[change.op].upper(),
        }
    )


def avro_long(number: int) -> bytes:
    rest = number << 1  # the shop has no negative numbers
    out = bytearray()
    while rest > 127:
        out.append(rest & 127 | 128)
        rest >>= 7
    return bytes(out) + bytes([rest])


def avro_fields(row: Row) -> bytes:
    """Every field is a union with null."""
    parts = []
    for value in row.values():
        if value is None:
            parts.append(b"\0")
        elif isinstance(value, dict):
            parts.append(b"\2" + avro_fields(value))
        elif isinstance(value, str):
            parts.append(b"\2" + avro_long(len(value)) + value.encode())
        else:
            parts.append(b"\2" + avro_long(value))
    return b"".join(parts)


def avro_record(name: str, row: Row) -> Row:
    def type_of(field: str, value: Any) -> Any:
        if isinstance(value, dict):
            return avro_record(field.title(), value)
        return "string" if isinstance(value, str) else "long"

    fields = [{"name": key, "type": ["null", type_of(key, value)]} for key, value in row.items()]
    return {"type": "record", "name": name, "fields": fields}


TABLES = ("customer", "address", "orders", "order_line", "payment")


def avro(change: Change) -> Saved:
    """As `iidfinder capture` saves it, with the schemas on the first line."""
    first_id = 1 + 2 * TABLES.index(change.table)
    key, value = (
        b"\0" + number.to_bytes(4) + avro_fields(row)
        for number, row in enumerate((change.key, change.message), first_id)
    )
    line: Row = {"topic": f"shop.public.{change.table}", "partition": 0, "offset": change.offset}
    line |= {"tstype": "create", "ts": change.message["ts_ms"], "broker": 1, "encoding": "base64"}
    line |= {"key": base64.b64encode(key).decode(), "payload": base64.b64encode(value).decode()}
    if change.offset == 0:
        whole = change.message | {"before": change.row, "after": change.row}
        schemas = avro_record("Key", change.key), avro_record("Envelope", whole)
        line["schemas"] = {
            f"schemas/ids/{number}": {"schema": compact(schema)}
            for number, schema in enumerate(schemas, first_id)
        }
    return Saved(compact(line), len(key) + len(value))


@dataclass(frozen=True)
class Format:
    title: str
    write: Callable[[Change], Saved]
    names_its_table: bool = True


BASELINE = "debezium"
FORMATS = {
    BASELINE: Format("Debezium", lambda change: bare(change.message)),
    "wrapped": Format("Debezium with schemas", wrapped),
    "flattened": Format("Flattened, with metadata", flattened),
    "rows": Format("Flattened, keys and rows alone", flattened_alone, names_its_table=False),
    "goldengate": Format("GoldenGate operations", goldengate),
    "goldengate-rows": Format("GoldenGate rows", goldengate_row),
    "maxwell": Format("Maxwell", maxwell),
    "canal": Format("Canal", canal),
    "avro": Format("Debezium in Avro", avro),
}
