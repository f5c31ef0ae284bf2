"""Runs Flink SQL or Kafka Streams.

A peer prints "started" at its first message, "finished" when its result is complete, and then
"table NAME ROWS IID_SUM" for each table. Only the time between the first two is measured.
"""

import queue
import signal
import threading
from contextlib import suppress
from pathlib import Path

from .broker import Broker
from .figures import Run
from .meter import Meter
from .settings import ROOT, Settings
from .stream import Stream
from .tools import BENCH, Argument, call, scratch

MAIN_CLASSES = {"flink": "FlinkJob", "streams": "StreamsJob"}
JAVA_OPTIONS = ("-XX:+UseParallelGC", "-Xmx4g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
UNTIMED_LIMIT_SECONDS = 300


class Output:
    """A peer's lines, which can be awaited with a limit."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.lines: queue.Queue[list[str]] = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in self.meter.process.stdout or ():
            self.lines.put(line.split())
        self.lines.put([])

    def within(self, word: str, seconds: float) -> list[str] | None:
        try:
            line = self.lines.get(timeout=seconds)
        except queue.Empty:
            return None
        if line[:1] != [word]:
            raise self.meter.failure(f"gave '{' '.join(line)}' where '{word}' was due")
        return line

    def expect(self, word: str) -> list[str]:
        if line := self.within(word, UNTIMED_LIMIT_SECONDS):
            return line
        raise self.meter.failure(f"did not print '{word}' in {UNTIMED_LIMIT_SECONDS} s")


def compile_job(peer: str, classes: Path) -> str:
    """Returns the job's class path."""
    sources = BENCH / peer
    jars = call(ROOT / "tests" / "kafka" / "jars", sources / "pom.xml")
    call("javac", "-proc:none", "-cp", f"{jars}/*", "-d", classes, *sources.glob("*.java"))
    return f"{classes}:{sources}:{jars}/*"


def share_read(pid: int, files: list[Path]) -> float:
    """How far a process is through its files. One that it has closed counts as read."""
    sizes = {file.resolve(): file.stat().st_size for file in files}
    positions = dict(sizes)
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if (file := descriptor.readlink()) in sizes:
                information = Path(f"/proc/{pid}/fdinfo/{descriptor.name}").read_text()
                positions[file] = int(information.split()[1])
    return sum(positions.values()) / sum(sizes.values())


def run_peer(settings: Settings, peer: str, stream: Stream, broker: Broker | None = None) -> Run:
    with scratch(settings, peer) as folder:
        state = folder / "state"
        command: list[Argument] = ["java", *JAVA_OPTIONS, f"-Djava.io.tmpdir={folder}"]
        command += ["-cp", compile_job(peer, folder / "classes"), MAIN_CLASSES[peer]]
        command += [BENCH / peer / "job.properties", state]
        command += ["broker", broker.address] if broker else ["files", stream.folder]
        folders = [state, broker.folder / "data"] if broker else [state]
        with Meter(command, folder / "log", folders) as meter:
            output = Output(meter)
            output.expect("started")
            meter.begin()
            finished = output.within("finished", settings.limit) is not None
            meter.end()
            share = None if finished or broker else share_read(meter.pid, stream.topic_files)
            if finished:
                lines = [output.expect("table") for _ in stream.tallies]
                stream.check(peer, {name: (int(n), int(total)) for _, name, n, total in lines})
            meter.stop(signal.SIGKILL)
    if broker and peer == "streams":
        broker.delete_topics("streams-.*")
    run = meter.run()
    run.finished, run.share_read = finished, share
    return run
