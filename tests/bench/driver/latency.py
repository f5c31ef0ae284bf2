"""Measures produce to visible, with tools/latency.c, on a store that holds the snapshot."""

import json
import os
import signal

from .broker import loaded_broker
from .errors import BenchError
from .figures import Latency, Run
from .settings import Settings
from .store import new_store
from .stream import Stream
from .tools import call, tool

# Both include the probe's warm-up.
LONGEST_SECONDS, SHORTEST_SECONDS = 25, 6


def live_seconds(settings: Settings, stream: Stream) -> int:
    seconds = min(LONGEST_SECONDS, (stream.messages - stream.snapshot) // settings.rate)
    if seconds < SHORTEST_SECONDS:
        raise BenchError(
            f"the stream's changes last under {SHORTEST_SECONDS} s at {settings.rate} a second;"
            " raise --customers or lower --rate"
        )
    return seconds


def run_latency(settings: Settings, stream: Stream) -> Run:
    seconds = live_seconds(settings, stream)
    with (
        loaded_broker(settings, stream, stream.snapshot) as broker,
        new_store(settings, stream) as store,
    ):
        store.complete("run", "--brokers", broker.address, "--until-end")
        os.sync()
        with store.start("run", "--brokers", broker.address) as meter:
            probe = (tool(settings, "latency"), broker.address, store.database, stream.all_file)
            try:
                times = call(*probe, stream.snapshot, settings.rate, seconds)
            finally:
                # If iidfinder failed, that is why the probe did.
                meter.stop(signal.SIGTERM)
                meter.succeed()
    run = meter.run()
    run.latency = Latency(rate=settings.rate, **json.loads(times))
    return run
