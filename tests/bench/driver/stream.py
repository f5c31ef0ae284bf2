"""A generated stream, and the check of a contestant's result against it."""

import json
from pathlib import Path

from .errors import BenchError
from .settings import Settings
from .tools import call, tool

# For each table, the rows that are in an instance and the sum of their IIDs.
Tallies = dict[str, tuple[int, int]]


class Stream:
    def __init__(self, folder: Path) -> None:
        expected = json.loads((folder / "expected.json").read_text())
        self.folder = folder
        self.messages: int = expected["messages"]
        self.snapshot: int = expected["snapshot"]
        self.tallies: Tallies = {
            table: (tally["rows"], tally["iid_sum"]) for table, tally in expected["tables"].items()
        }
        self.staging = folder / "staging.xml"
        self.topics = [f"shop.public.{table}" for table in self.tallies]
        self.topic_files = [folder / f"{topic}.jsonl" for topic in self.topics]
        self.all_file = folder / "all.jsonl"
        self.next_file = folder / "next.jsonl"

    def check(self, contestant: str, tallies: Tallies) -> None:
        wrong = [
            f"{table} has {tallies.get(table)}, not {expected}"
            for table, expected in self.tallies.items()
            if tallies.get(table) != expected
        ]
        if wrong:
            raise BenchError(f"{contestant}'s (rows, IID sum) are wrong: {'; '.join(wrong)}")


def generated(settings: Settings, name: str, customers: int, *flags: str) -> Stream:
    folder = settings.work / f"{name}-{customers}"
    if not (folder / "expected.json").exists():
        call(tool(settings, "generate"), folder, "--customers", customers, *flags)
    return Stream(folder)


def standard(settings: Settings) -> Stream:
    if settings.stream:
        return Stream(settings.stream)
    return generated(settings, "stream", settings.customers)


def large(settings: Settings) -> Stream:
    return generated(settings, "large", 10 * settings.customers, "--no-all")
