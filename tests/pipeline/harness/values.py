"""Random values for the shop's columns, with the awkward ones common."""

import json
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random
from uuid import UUID

Maker = Callable[[Random], object]

WORDS = [
    "",
    " ",
    "Ada",
    "007",
    "7",
    "1e3",
    "null",
    "it's",
    '"',
    "a\\b",
    "\t\r\n",
    "é",
    "日本",
    "🙂",
]
# PostgreSQL moves a value out of line when its row passes about 2,000 bytes.
TOAST_BYTES = 2400


def is_long(random: Random) -> bool:
    return random.random() < 0.2


def word(random: Random) -> str:
    return random.choice(WORDS) + random.choice(WORDS)


def text(random: Random) -> str:
    return word(random) + (random.randbytes(TOAST_BYTES // 2).hex() if is_long(random) else "")


def binary(random: Random) -> bytes:
    return random.randbytes(TOAST_BYTES if is_long(random) else random.randrange(8))


def document(random: Random) -> str:
    members = {word(random): [1, 2.5, None, True], "id": random.getrandbits(70), "t": text(random)}
    return json.dumps(random.choice([members, members, [members], {}]), ensure_ascii=False)


def uuid(random: Random) -> UUID:
    return UUID(int=random.getrandbits(128), version=4)


def real(random: Random) -> float:
    return random.choice([0.0, 1.0, 0.1, random.uniform(-1, 1) * 10.0 ** random.randint(-30, 30)])


def integer(low: int, high: int) -> Maker:
    return lambda random: random.choice([low, high, random.randint(low, high)])


def decimal(digits: int, scale: int) -> Maker:
    def make(random: Random) -> Decimal:
        bound = 10 ** random.randint(0, digits)
        return Decimal(f"{random.randrange(1 - bound, bound)}E-{scale}")

    return make


def any_decimal(random: Random) -> object:
    return decimal(45, random.randint(0, 25))(random)


def day(random: Random) -> date:
    return date(1000, 1, 1) + timedelta(days=random.randrange(3_000_000))


def span(random: Random, low_s: int, high_s: int) -> timedelta:
    fraction = random.choice([0, 500_000, random.randrange(1_000_000)])
    return timedelta(seconds=random.randrange(low_s, high_s), microseconds=fraction)


def timestamp(random: Random) -> datetime:
    return datetime(1900, 1, 1) + span(random, 0, 300 * 365 * 86400)


def instant(random: Random) -> datetime:
    return datetime.fromtimestamp(0, UTC) + span(random, 1, 2**31 - 1)


def array(element: Maker, long_count: int) -> Maker:
    def make(random: Random) -> list[object]:
        if is_long(random):
            return [element(random)] * long_count
        return [None if random.random() < 0.1 else element(random) for _ in range(count(random))]

    return make


def count(random: Random) -> int:
    return random.randrange(4)


def one_of(*choices: object) -> Maker:
    return lambda random: random.choice(choices)


# By column name. Keys and links are the workload's to choose.
COMMON: dict[str, Maker] = {
    "name": word,
    "tier": one_of("basic", "gold", ""),
    "active": one_of(True, False),
    "born": day,
    "joined": timestamp,
    "seen": instant,
    "profile": document,
    "notes": text,
    "photo": binary,
    "price": decimal(10, 2),
    "weight": real,
    "total": decimal(12, 2),
    "rate": decimal(38, 10),
    "placed": timestamp,
    "quantity": integer(-(2**31), 2**31 - 1),
}
POSTGRES: dict[str, Maker] = COMMON | {
    "calls_at": lambda random: (datetime.min + span(random, 0, 86400)).time(),
    "balance": any_decimal,
    "tags": array(word, 600),
    "sizes": array(integer(-(2**31), 2**31 - 1), 600),
    "makers": array(uuid, 150),
    "refunds": array(decimal(10, 2), 300),
    "sale_days": array(day, 600),
}
MARIADB: dict[str, Maker] = COMMON | {
    # The driver would drop the fraction of a timedelta.
    "calls_at": lambda random: f"{random.randint(-838, 838)}:{random.randrange(59)}:07.25",
    "balance": decimal(65, 30),
    "size": one_of("small", "medium", "large"),
    "launched": integer(1901, 2155),
    "stock": integer(0, 2**32 - 1),
}
