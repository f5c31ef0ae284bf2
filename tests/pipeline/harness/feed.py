"""One connector, and the `iidfinder run` that follows its topics."""

import json
import subprocess
from argparse import Namespace
from typing import Any
from xml.etree import ElementTree

from .connect import Connect
from .databases import PIPELINE, Database, parse_json
from .setups import SCHEMALESS, TOPIC_SETTINGS, Setup
from .shop import ALL_TABLES
from .waiting import Failure


class Feed:
    def __init__(
        self, database: Database, setup: Setup, connect: Connect, options: Namespace
    ) -> None:
        self.database = database
        self.setup = setup
        self.connect = connect
        self.options = options
        self.title = f"{database.kind}, {setup.name}"
        self.name = f"{database.name}_{database.kind}_{setup.name}"
        self.store = options.stores / self.name
        self.log = self.store.with_suffix(".log")

    def start_connector(self) -> None:
        shipped = PIPELINE / f"../../config/debezium-{self.database.kind}.json"
        settings = json.loads(shipped.read_text())
        for name in self.setup.removed:
            del settings[name]
        settings |= self.setup.added | TOPIC_SETTINGS | {"topic.prefix": self.name}
        settings |= self.database.connector_settings(self.name, self.options.brokers)
        self.connect.add(self.name, settings)

    def start_consumer(self) -> None:
        staging = ElementTree.parse(self.database.folder / "staging.xml")
        if self.setup is not SCHEMALESS:
            for table in list(staging.iter("table")):
                for column in table.findall("column"):
                    table.remove(column)
        staging.write(self.store.with_suffix(".xml"))
        schema = "public" if self.database.kind == "postgres" else self.database.name
        command = [self.options.iidfinder, "run", "--store", self.store, "--group", self.name]
        command += ["--staging", self.store.with_suffix(".xml"), "--brokers", self.options.brokers]
        command += ["--topics", ",".join(f"{self.name}.{schema}.{table}" for table in ALL_TABLES)]
        with self.log.open("a") as log:
            self.consumer = subprocess.Popen([*command, "--on-error", "stop"], stderr=log)

    def kill_consumer(self) -> None:
        self.consumer.kill()
        self.consumer.wait()

    def check(self) -> None:
        self.connect.check(self.name)
        if self.consumer.poll() is not None:
            raise Failure(f"{self.title}: iidfinder ended:\n{self.log.read_text()}")

    def ask(self, command: str, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
        line = [self.options.iidfinder, command, "--store", self.store, *arguments]
        return subprocess.run(line, capture_output=True)

    def read(self, command: str, *arguments: str) -> bytes:
        result = self.ask(command, *arguments)
        if result.returncode:
            raise Failure(f"{self.title}: {command} failed: {result.stderr.decode()}")
        return result.stdout

    def has_checkpoint(self, number: int) -> bool:
        self.check()
        return self.ask("get", "Checkpoint", str(number)).returncode == 0

    def status(self) -> Any:
        return json.loads(self.read("status", "--json"))

    def total(self, counter: str) -> int:
        """A counter's sum over the Customer LU, which has each of the shop's tables once."""
        return sum(table[counter] for table in self.status()["lus"][0]["tables"])

    def dump(self) -> list[Any]:
        return [parse_json(line) for line in self.read("dump").splitlines()]
