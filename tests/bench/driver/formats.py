"""The same changes in every format, from one file a topic."""

import json
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from .figures import Run
from .settings import Settings
from .store import new_store
from .stream import Stream, generated
from .wire import FORMATS, Change

# With schemas, a message is four times as large.
SHARE_OF_CUSTOMERS = 5


def file_in(name: str, topic_file: Path) -> Path:
    return topic_file.parent / name / topic_file.name


def rewrite(topic_file: Path) -> dict[str, int]:
    """Returns the bytes of the messages in each format."""
    sizes = dict.fromkeys(FORMATS, 0)
    with ExitStack() as stack:
        files = {name: stack.enter_context(file_in(name, topic_file).open("w")) for name in FORMATS}
        for offset, line in enumerate(stack.enter_context(topic_file.open())):
            change = Change(json.loads(line), offset)
            for name, wire_format in FORMATS.items():
                saved = wire_format.write(change)
                files[name].write(f"{saved.line}\n")
                sizes[name] += saved.message_bytes
    return sizes


def in_every_format(settings: Settings) -> Stream:
    customers = max(1, settings.customers // SHARE_OF_CUSTOMERS)
    stream = generated(settings, "formats", customers, "--no-all")
    if not (stream.folder / "sizes.json").exists():
        for name in FORMATS:
            (stream.folder / name).mkdir(exist_ok=True)
        with ProcessPoolExecutor() as pool:
            topics = list(pool.map(rewrite, stream.topic_files))
        sizes = {name: sum(topic[name] for topic in topics) for name in FORMATS}
        (stream.folder / "sizes.json").write_text(json.dumps(sizes))
    return stream


def files_of(stream: Stream, name: str) -> list[Path]:
    return [file_in(name, file) for file in stream.topic_files]


def run_format(settings: Settings, stream: Stream, name: str) -> Run:
    files = files_of(stream, name)
    with new_store(settings, stream) as store:
        if FORMATS[name].names_its_table:
            runs = [store.complete("replay", *files)]
        else:
            runs = [store.complete("replay", "--topic", file.stem, file) for file in files]
        store.check()
    return replace(
        runs[0],
        seconds=sum(run.seconds for run in runs),
        cpu_seconds=sum(run.cpu_seconds for run in runs),
        memory_bytes=max(run.memory_bytes for run in runs),
        file_bytes=sum(file.stat().st_size for file in files),
        message_bytes=json.loads((stream.folder / "sizes.json").read_text())[name],
    )
