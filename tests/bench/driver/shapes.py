"""Data that is unlike the shop's, and the commands to time on each."""

import itertools
import json
import random
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

MILLION = 1_000_000
Row = dict[str, object]
Lines = Callable[[], Iterable[str]]


@dataclass(frozen=True)
class Step:
    """`command` gets --store, and any `lines` as a file. `rows` is how many it has to touch."""

    title: str
    command: tuple[str, ...]
    rows: int
    lines: Lines | None = None
    staging: str | None = None
    status: int = 0


@dataclass(frozen=True)
class Shape:
    name: str
    staging: str
    steps: list[Step]


POSITIONS = itertools.count(1)
RANDOM = random.Random(1)
pick = RANDOM.randrange
encode = json.JSONEncoder(separators=(",", ":")).encode


def message(table: str, after: Row | None, op: str = "c", before: Row | None = None) -> str:
    position = next(POSITIONS)
    return (
        f'{{"before":{encode(before)},"after":{encode(after)},"source":{{"name":"shop",'
        f'"ts_ms":{1_790_000_000_000 + position},"snapshot":"false","db":"shop",'
        f'"schema":"public","table":"{table}","lsn":{position}}},"op":"{op}"}}\n'
    )


def table(name: str, link: str = "", *inside: str, key: str = "id", more: str = "") -> str:
    """`link` is COLUMN=PARENT pairs."""
    pairs = (pair.split("=") for pair in link.split())
    links = "".join(f'<link column="{own}" parent="{parent}" {more}/>' for own, parent in pairs)
    return f'<table name="{name}" key="{key}">{links}{"".join(inside)}</table>'


def unit(root: str, attributes: str = "", inside: str = "") -> str:
    return (
        f'<staging><lu name="L" sourceAvailable="false" {attributes}>{root}{inside}</lu></staging>'
    )


def replay(title: str, rows: int, lines: Lines, status: int = 0) -> Step:
    return Step(title, ("replay",), rows, lines, status=status)


def command(words: str, rows: int, status: int = 0) -> Step:
    return Step(f"`{words}`", tuple(words.split()), rows, status=status)


def shop(*beside_orders: str, more: str = "") -> str:
    lines = table("line", "order_id=id", more=more)
    return table(
        "customer", "", table("orders", "customer_id=id", lines, more=more), *beside_orders
    )


def shop_rows(key: Callable[[int], object]) -> Iterator[str]:
    """A million rows, parents first."""
    customers = [key(number) for number in range(100_000)]
    for customer in customers:
        yield message("customer", {"id": customer, "name": "A Customer"})
    for number in range(225_000):
        order = key(number)
        yield message("orders", {"id": order, "customer_id": RANDOM.choice(customers), "tax": 1.5})
        for line in range(3):
            yield message("line", {"id": key(3 * number + line), "order_id": order, "count": 3})


def wrapped_rows() -> Iterator[str]:
    fields = [{"type": "int64", "optional": True, "field": f"column_{n}"} for n in range(12)]
    image = {"type": "struct", "fields": [{"type": "int64", "field": "id"}, *fields]}
    schema = encode({"fields": [image | {"field": "before"}, image | {"field": "after"}]})
    for number in range(200_000):
        row: Row = {"id": number, **{f"column_{n}": n * number for n in range(12)}}
        yield f'{{"schema":{schema},"payload":{message("customer", row).rstrip()}}}\n'


def composite_rows() -> Iterator[str]:
    for number in range(100_000):
        yield message("customer", {"region": f"region-{number % 50}", "id": number})
    for number in range(900_000):
        owner = pick(100_000)
        yield message("orders", {"region": f"region-{owner % 50}", "id": number, "owner": owner})


def wide_rows() -> Iterator[str]:
    for number in range(40_000):
        values = (number, f"text {number}", round(number / 7, 2), number / 7)
        yield message(
            "customer", {"id": pick(30_000), **{f"column_{n}": values[n % 4] for n in range(200)}}
        )


def hundred_tables() -> Iterator[str]:
    for number in range(10_000):
        yield message("customer", {"id": number})
    for number in range(990_000):
        yield message(f"t{pick(100)}", {"id": pick(20_000), "owner": pick(10_000), "n": number})


def eight_levels(levels: Iterable[int]) -> Iterator[str]:
    for level in levels:
        for number in range(4000 << level):
            yield message(f"t{level}", {"id": number, "parent": pick(2000 << level)})


def chain(level: int) -> str:
    return table(f"t{level}", "parent=id" if level else "", chain(level + 1) if level < 7 else "")


def one_instance() -> Iterator[str]:
    yield from (message("customer", {"id": number}) for number in (1, 2))
    yield message("account", {"id": 1, "customer_id": 1})
    for number in range(MILLION // 2):
        yield message("orders", {"id": number, "account_id": 1})
        yield message("line", {"id": number, "order_id": number})


def shared_row() -> Iterator[str]:
    yield message("product", {"id": 1, "price": 1})
    for number in range(100_000):
        yield message("customer", {"id": number})
        yield message("orders", {"id": number, "customer_id": number, "product_id": 1})


def updates(name: str, count: int, keys: int) -> Lines:
    return lambda: (message(name, {"id": pick(keys), "note": n}, "u") for n in range(count))


def one(name: str, after: Row | None, op: str = "u", before: Row | None = None) -> Lines:
    return lambda: [message(name, after, op, before)]


def csv_rows() -> Iterator[str]:
    yield "id,name\n"
    yield from (f"{number},A Customer\n" for number in range(MILLION, 2 * MILLION))


PLAIN = replay("parents first", MILLION, lambda: shop_rows(lambda number: number))

SHAPES = [
    Shape(
        "Integer keys",
        unit(shop()),
        [
            PLAIN,
            replay("one update", 1, updates("line", 1, 600_000)),
            command("status", 0),
            command("get L 5", 10),
            Step("`query`", ("query", "L", "5", "SELECT count(*) FROM line"), 10),
            command("sync L 5", 10),
            command("explain line 5", 3),
            command("export L 5 instance.db", 10),
            command("offsets show", 0),
            command("dump", MILLION),
            command("verify", MILLION),
            command("backup backup.db", MILLION),
            command("erase L 6", 10),
            Step(
                "`migrate`, adding a table",
                ("migrate",),
                0,
                staging=unit(shop(table("note", "customer_id=id"))),
            ),
            Step("`load` from CSV", ("load", "customer", "--csv"), MILLION, csv_rows),
        ],
    ),
    Shape(
        "The C API", unit(shop()), [Step("feed, and get each", ("api",), 2 * MILLION, PLAIN.lines)]
    ),
    Shape(
        "Text keys",
        unit(shop()),
        [
            replay(
                "parents first", MILLION, lambda: shop_rows(lambda n: f"customer-{n}@example.com")
            )
        ],
    ),
    Shape(
        "Random UUID keys",
        unit(shop()),
        [
            replay(
                "parents first",
                MILLION,
                lambda: shop_rows(lambda _: str(uuid.UUID(int=RANDOM.getrandbits(128)))),
            ),
            command("dump", MILLION),
        ],
    ),
    Shape(
        "Composite keys",
        unit(
            table(
                "customer",
                "",
                table("orders", "region=region owner=id", key="region id"),
                key="region id",
            )
        ),
        [replay("parents first", MILLION, composite_rows)],
    ),
    Shape(
        "200 columns", unit(shop()), [replay("rows", 40_000, wide_rows), command("dump", 22_000)]
    ),
    Shape("Wrapped in schemas", unit(shop()), [replay("rows", 200_000, wrapped_rows)]),
    Shape(
        "100 tables",
        unit(table("customer", "", *(table(f"t{number}", "owner=id") for number in range(100)))),
        [
            replay("random changes", MILLION, hundred_tables),
            replay("one update", 1, updates("t5", 1, 20_000)),
            command("get L 5", 80),
        ],
    ),
    Shape(
        "8 levels",
        unit(chain(0)),
        [replay("parents first", 1_020_000, lambda: eight_levels(range(8)))],
    ),
    Shape(
        "8 levels, children first",
        unit(chain(0)),
        [
            replay("all but the roots", 1_016_000, lambda: eight_levels(range(7, 0, -1))),
            command("orphans", 50),
            replay("the roots", 1_020_000, lambda: eight_levels([0])),
        ],
    ),
    Shape(
        "An instance of a million rows",
        unit(
            table(
                "customer",
                "",
                table(
                    "account",
                    "customer_id=id",
                    table("orders", "account_id=id", table("line", "order_id=id")),
                ),
            )
        ),
        [
            replay("its rows", MILLION, one_instance),
            replay("one update", 1, updates("line", 1, MILLION // 2)),
            replay("10,000 updates", 10_000, updates("orders", 10_000, MILLION // 2)),
            replay("its subtree moves", MILLION, one("account", {"id": 1, "customer_id": 2})),
            command("get L 2", MILLION),
            command("explain line 5", 4),
            replay("a truncate", MILLION // 2, one("line", None, "t")),
        ],
    ),
    Shape(
        "A row in 100,000 instances",
        unit(
            table(
                "customer", "", table("orders", "customer_id=id", table("product", "id=product_id"))
            ),
            'recordAffected="true"',
        ),
        [
            replay("the instances", 200_000, shared_row),
            replay("the row changes", 100_000, one("product", {"id": 1, "price": 2})),
            replay("one lets go of it", 2, one("orders", None, "d", {"id": 500})),
            command("affected", 300_000),
        ],
    ),
    Shape(
        "A million dead letters",
        unit(shop()),
        [
            replay(
                "keeping them",
                MILLION,
                lambda: (message("orders", {"id": n}) for n in range(MILLION)),
                3,
            ),
            command("status", 0),
            command("dead-letters list", MILLION),
            command("dead-letters retry --all", MILLION, 3),
            command("dead-letters drop --all", MILLION),
        ],
    ),
    Shape(
        "Key changes",
        unit(shop()),
        [
            replay(
                "rows", 300_000, lambda: (message("customer", {"id": n}) for n in range(300_000))
            ),
            replay(
                "`SET id = id + 1`",
                600_000,
                lambda: (
                    message("customer", {"id": n + 1}, "u", {"id": n}) for n in range(300_000)
                ),
            ),
        ],
    ),
    Shape(
        "onDelete",
        unit(shop(more='onDelete="cascade"')),
        [
            PLAIN,
            replay(
                "a tenth of the roots go",
                100_000,
                lambda: (message("customer", None, "d", {"id": n}) for n in range(10_000)),
            ),
        ],
    ),
]
