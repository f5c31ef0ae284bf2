"""The command line."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
CONTESTANTS = ("iidfinder", "flink", "streams")

DESCRIPTION = """\
Times iidfinder beside Flink SQL and Kafka Streams on a shop's change stream.

stages (default: all):
  files     iidfinder and Flink on the same files; iidfinder also with an enrichment
  broker    all three on the same topics of a real Kafka broker
  latency   iidfinder, from produce to visible, on a store that holds the snapshot
  http      iidfinder, HTTP gets when idle and during ingest, on a store that holds the stream
  large     as files, on ten times the data (21 GB); then restart to first commit
  formats   iidfinder, on a fifth of the data in each message format
  rules     iidfinder on the file in commit order, without and with ten patch-level rules
  wide      each command and the C API, on data of other shapes; writes wide.md
  roles     the CPU and disk of a finder and its workers, for each message; writes roles.md

Each result is checked against the stream's expected.json. results.json, results.md and
results.svg are written after every run. A stage replaces the earlier runs of the contestants
that it runs, and keeps the others' if the stream is the same.
"""
EXAMPLES = """\
examples:
  scripts/bench
  scripts/bench files --only iidfinder --rounds 1
  scripts/bench large --rounds 1 --limit 1800
"""


@dataclass(frozen=True)
class Settings:
    stages: list[str]
    only: list[str]
    rounds: int
    peer_rounds: int
    limit: int
    customers: int
    stream: Path | None
    partitions: int
    rate: int
    program: Path | None
    work: Path
    results: Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse(stages: list[str]) -> Settings:
    cache = absolute(os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=DESCRIPTION,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("stages", nargs="*", metavar="STAGE", default=stages)
    add("--only", action="append", choices=CONTESTANTS, help="run this contestant; repeatable")
    for flag, default, text in (
        ("--rounds", 3, "runs of each contestant in each stage"),
        ("--peer-rounds", None, "fewer runs for Flink and Kafka Streams"),
        ("--limit", 600, "seconds after which a peer is stopped, and not run again"),
        ("--customers", 200_000, "the stream's size, at about 25 messages each"),
        ("--partitions", 1, "of each topic"),
        ("--rate", 20_000, "messages a second in the latency and http stages"),
    ):
        suffix = f" (default: {default})" if default else ""
        add(flag, type=positive, default=default, metavar="N", help=text + suffix)
    add("--stream", type=absolute, metavar="DIR", help="use this stream, except in large")
    add("--program", type=absolute, metavar="FILE", help="this iidfinder, instead of a new build")
    add(
        "--work",
        type=absolute,
        default=cache / "iidfinder" / "bench",
        metavar="DIR",
        help="for stores, and streams that are kept for reuse (default: %(default)s)",
    )
    add("--results", type=absolute, metavar="DIR", help="default: results in the work folder")

    given = parser.parse_intermixed_args()
    for stage in given.stages:
        if stage not in stages:
            parser.error(f"unknown stage '{stage}'; the stages are {', '.join(stages)}")
    given.only = given.only or list(CONTESTANTS)
    given.peer_rounds = given.peer_rounds or given.rounds
    given.results = given.results or given.work / "results"
    return Settings(**vars(given))
