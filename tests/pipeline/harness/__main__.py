"""Runs random SQL through live Debezium connectors, and compares each store with its source.

The databases are those that PGHOST, PGPORT, PGUSER and PGPASSWORD name, and MYSQL_HOST,
MYSQL_TCP_PORT and MYSQL_PWD. `scripts/test pipeline` starts them, and gives every address.
"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from secrets import token_hex

from .connect import Connect
from .databases import KINDS
from .feed import Feed
from .scenario import Scenario
from .setups import SETUPS
from .waiting import Failure
from .workload import Workload


def parse_options() -> Namespace:
    parser = ArgumentParser("scripts/test pipeline", description=__doc__)
    parser.add_argument("--statements", type=int, default=20_000, help="on each database")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--databases", nargs="+", choices=KINDS, default=list(KINDS))
    places = parser.add_argument_group("where things are")
    places.add_argument("--iidfinder", default="iidfinder", metavar="PROGRAM")
    places.add_argument("--brokers", required=True, metavar="HOST:PORT")
    places.add_argument("--connect", required=True, metavar="HOST:PORT")
    places.add_argument("--crash-pipe", required=True, type=Path, metavar="PATH")
    places.add_argument("--stores", required=True, type=Path, metavar="DIR")
    return parser.parse_args()


def main(options: Namespace) -> None:
    connect = Connect(options.connect, options.crash_pipe)
    # Under a name of its own, a run can share its servers with others.
    name = f"test_{token_hex(3)}"
    databases = [KINDS[kind](name) for kind in options.databases]
    feeds = [Feed(database, setup, connect, options) for database in databases for setup in SETUPS]
    with ExitStack() as consumers:
        for feed in feeds:
            feed.start_consumer()
            consumers.callback(feed.kill_consumer)
        workloads = [Workload(database, options.seed) for database in databases]
        Scenario(workloads, feeds, connect).play(options.statements)
    for feed in feeds:
        connect.remove(feed.name)
    for database in databases:
        database.drop()


try:
    main(parse_options())
except Failure as failure:
    sys.exit(f"FAILED: {failure}")
