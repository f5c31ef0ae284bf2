"""A real Kafka broker that holds a stream's topics."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import meter
from .settings import ROOT, Settings
from .stream import Stream
from .tools import call, scratch, tool

KAFKA = ROOT / "scripts" / "kafka"


@dataclass(frozen=True)
class Broker:
    folder: Path
    address: str

    def cpu_seconds(self) -> float:
        return meter.cpu_seconds(int((self.folder / "pid").read_text()))

    def delete_topics(self, pattern: str) -> None:
        call(KAFKA, "topics", self.folder, "--delete", "--if-exists", "--topic", pattern)


@contextmanager
def loaded_broker(settings: Settings, stream: Stream, messages: int) -> Iterator[Broker]:
    with scratch(settings, "kafka") as folder:
        try:
            address = call(KAFKA, "start", folder)
            for topic in stream.topics:
                create = ("--create", "--topic", topic, "--partitions", settings.partitions)
                call(KAFKA, "topics", folder, *create)
            call(tool(settings, "load"), address, stream.all_file, messages)
            yield Broker(folder, address)
        finally:
            call(KAFKA, "stop", folder)
