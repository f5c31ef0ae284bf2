"""The stages: who runs on what, taking turns so that a slow spell of the machine hits all alike."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from . import stream as streams
from .broker import loaded_broker
from .enriched import run_enriched
from .figures import PEERS, Run, finished
from .formats import files_of, in_every_format, run_format
from .gets import ingest_seconds, run_gets
from .latency import live_seconds, run_latency
from .peers import run_peer
from .restart import restart_seconds
from .results import Results
from .roles import roles_stage
from .rules import run_with_rules
from .settings import CONTESTANTS, Settings
from .store import new_store
from .stream import Stream
from .tools import Argument
from .wide import wide_stage
from .wire import FORMATS

Contestants = dict[str, Callable[[], Run]]


def warm(paths: Iterable[Path]) -> None:
    """Reads files into the page cache, so that no contestant pays for having been first."""
    block = bytearray(1 << 20)
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass


def take_turns(
    settings: Settings,
    results: Results,
    stage: str,
    messages: int,
    contestants: Contestants,
    inputs: Sequence[Path] = (),
) -> None:
    runs: dict[str, list[Run]] = {
        name: [] for name in contestants if name.partition("-")[0] in settings.only
    }
    for number in range(1, settings.rounds + 1):
        for name, earlier in runs.items():
            if name in PEERS and (number > settings.peer_rounds or not finished(earlier)):
                continue
            began = time.monotonic()
            # Nobody pays for writing out what the one before left in the page cache.
            os.sync()
            warm(inputs)
            run = contestants[name]()
            earlier.append(run)
            results.record(stage, messages, name, earlier)
            print(
                f"{stage}, round {number}: {name} {'took' if run.finished else 'was stopped at'}"
                f" {run.seconds:.1f} s ({time.monotonic() - began:.0f} s with set-up and checks)",
                file=sys.stderr,
            )


def run_product(settings: Settings, stream: Stream, command: str, *arguments: Argument) -> Run:
    with new_store(settings, stream) as store:
        run = store.complete(command, *arguments)
        store.check()
    return run


def files_stage(settings: Settings, results: Results) -> None:
    stream = streams.standard(settings)
    contestants: Contestants = {
        "iidfinder": lambda: run_product(settings, stream, "replay", *stream.topic_files),
        # Topic by topic, parents come first and no subtree ever moves, so show the other order too.
        "iidfinder-interleaved": lambda: run_product(settings, stream, "replay", stream.all_file),
        "iidfinder-enriched": lambda: run_enriched(settings, stream),
        "flink": lambda: run_peer(settings, "flink", stream),
    }
    inputs = [*stream.topic_files, stream.all_file]
    take_turns(settings, results, "files", stream.messages, contestants, inputs)


def broker_stage(settings: Settings, results: Results) -> None:
    stream = streams.standard(settings)
    with loaded_broker(settings, stream, stream.messages) as broker:

        def consume(name: str) -> Run:
            before = broker.cpu_seconds()
            if name in PEERS:
                run = run_peer(settings, name, stream, broker)
            else:
                run = run_product(
                    settings, stream, "run", "--brokers", broker.address, "--until-end"
                )
            run.broker_cpu_seconds = broker.cpu_seconds() - before
            return run

        contestants: Contestants = {name: partial(consume, name) for name in CONTESTANTS}
        inputs = [log for topic in stream.topics for log in broker.folder.rglob(f"{topic}-*/*.log")]
        take_turns(settings, results, "broker", stream.messages, contestants, inputs)


def latency_stage(settings: Settings, results: Results) -> None:
    stream = streams.standard(settings)
    messages = settings.rate * live_seconds(settings, stream)
    contestants: Contestants = {"iidfinder": lambda: run_latency(settings, stream)}
    take_turns(settings, results, "latency", messages, contestants)


def http_stage(settings: Settings, results: Results) -> None:
    stream = streams.standard(settings)
    messages = settings.rate * ingest_seconds(settings, stream)
    contestants: Contestants = {"iidfinder": lambda: run_gets(settings, stream)}
    take_turns(settings, results, "http", messages, contestants)


def large_stage(settings: Settings, results: Results) -> None:
    stream = streams.large(settings)

    def replay_and_restart() -> Run:
        with new_store(settings, stream) as store:
            run = store.complete("replay", *stream.topic_files)
            store.check()
            run.restart_seconds = restart_seconds(store)
        return run

    contestants: Contestants = {
        "iidfinder": replay_and_restart,
        "flink": lambda: run_peer(settings, "flink", stream),
    }
    take_turns(settings, results, "large", stream.messages, contestants)


def formats_stage(settings: Settings, results: Results) -> None:
    stream = in_every_format(settings)

    def replay(name: str) -> Run:
        warm(files_of(stream, name))
        return run_format(settings, stream, name)

    contestants: Contestants = {f"iidfinder-{name}": partial(replay, name) for name in FORMATS}
    take_turns(settings, results, "formats", stream.messages, contestants)


def rules_stage(settings: Settings, results: Results) -> None:
    stream = streams.standard(settings)
    contestants: Contestants = {
        "iidfinder-interleaved": lambda: run_product(settings, stream, "replay", stream.all_file),
        "iidfinder-rules": lambda: run_with_rules(settings, stream),
    }
    take_turns(settings, results, "rules", stream.messages, contestants, [stream.all_file])


STAGES = {
    "files": files_stage,
    "broker": broker_stage,
    "latency": latency_stage,
    "http": http_stage,
    "large": large_stage,
    "formats": formats_stage,
    "rules": rules_stage,
    "wide": wide_stage,
    "roles": roles_stage,
}
