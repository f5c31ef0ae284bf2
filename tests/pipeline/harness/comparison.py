"""Compares a store's instances with joins on the source, value by value."""

from base64 import b64encode
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from .databases import PIPELINE, Database, statements_in
from .shop import ALL_TABLES

Row = dict[str, Any]
Instances = dict[str, Row]


def place_of(lu: str, iid: object, table: str, row: Row) -> str:
    key = " ".join(str(row.get(column)) for column in ALL_TABLES[table].key)
    return f"{lu} {iid}, {table} {key}"


def join_on_source(database: Database) -> Instances:
    return {
        place_of(row.pop("_lu"), row.pop("_iid"), row.pop("_table"), row): row
        for query in statements_in(PIPELINE / "instances.sql")
        for row in database.select(query)
    }


def without_trailing_zeros(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text


def duration_text(duration: timedelta) -> str:
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    sign = "-" if duration < timedelta() else ""
    return f"{sign}{hours:02}:{datetime.min + rest:%M:%S.%f}"


def is_number(stored: object) -> bool:
    return type(stored) in (int, Decimal)


def is_same(source: object, stored: Any) -> bool:
    """Whether the store has the source's value, in the form that the manual promises."""
    match source:
        case None | bool():
            return stored is source
        case str():
            return bool(stored == source)
        case int():
            return is_number(stored) and bool(stored == source)
        case float():
            return is_number(stored) and float(stored) == source
        case Decimal():
            if isinstance(stored, str):  # only for a number that would otherwise lose digits
                return Decimal(repr(float(source))) != source == Decimal(stored)
            return is_number(stored) and bool(stored == source)
        case bytes() | memoryview():
            return bool(stored == b64encode(source).decode())
        case UUID():
            return bool(stored == str(source))
        case datetime() if source.tzinfo:
            return isinstance(stored, str) and datetime.fromisoformat(stored) == source
        case datetime() | time():
            return bool(stored == without_trailing_zeros(source.isoformat()))
        case date():
            return bool(stored == source.isoformat())
        case timedelta():
            return bool(stored == without_trailing_zeros(duration_text(source)))
        case list():
            same_length = isinstance(stored, list) and len(stored) == len(source)
            return same_length and all(map(is_same, source, stored))
        case dict():
            same_names = isinstance(stored, dict) and stored.keys() == source.keys()
            return same_names and all(is_same(source[name], stored[name]) for name in source)
    raise TypeError(f"no comparison for {source!r}")


def shown(value: object) -> str:
    text = repr(bytes(value) if isinstance(value, memoryview) else value)
    return text if len(text) < 100 else f"{text[:100]}..."


def differences(expected: Instances, dump: list[Any], dropped: set[str]) -> Iterator[str]:
    unseen = set(expected)
    for line in dump:
        stored = line["row"]
        place = place_of(line["lu"], line["iid"], line["table"], stored)
        if place not in unseen:
            yield f"{place}: the store has a row too many"
            continue
        unseen.remove(place)
        for column in stored.keys() - expected[place].keys() - dropped:
            yield f"{place}: the store has a column too many, {column}"
        for column, value in expected[place].items():
            if column not in stored:
                yield f"{place}: the store lacks {column}, which is {shown(value)}"
            elif not is_same(value, stored[column]):
                yield f"{place}: {column} is {shown(value)}, but stored as {shown(stored[column])}"
    for place in sorted(unseen):
        yield f"{place}: the store lacks the row"
