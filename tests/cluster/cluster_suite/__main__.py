"""Runs each scenario under load, and then compares the shards with a single process."""

import argparse
import signal
import time
from contextlib import closing
from pathlib import Path

from .cluster import Cluster
from .scenarios import SCENARIOS

LOAD_SECONDS = 0.3


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test cluster", description=__doc__)
    for flag in "--iidfinder", "--brokers", "--work":
        parser.add_argument(flag, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, default=1)
    names = [scenario.__name__ for scenario in SCENARIOS]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    return parser.parse_args()


def main() -> None:
    given = parse()
    # As an exception, so that the processes are ended on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(Cluster(given.iidfinder, given.brokers, Path(given.work), given.seed)) as cluster:
        cluster.load.fill()
        for process in cluster.finders + cluster.workers[:3]:
            process.start()
        cluster.compare()
        cluster.note_anchors()
        for scenario in SCENARIOS:
            if scenario.__name__ not in given.only:
                continue
            began = time.monotonic()
            cluster.load.is_on = True
            time.sleep(LOAD_SECONDS)
            scenario(cluster)
            cluster.wait_for_shards()
            time.sleep(LOAD_SECONDS)
            rows = cluster.compare()
            assert set(cluster.probes) <= {"right", "refused"}, cluster.probes
            seconds = time.monotonic() - began
            print(f"{scenario.__name__}: {rows} rows are equal ({seconds:.0f} s)", flush=True)
        assert cluster.probes["right"]
        print(f"{cluster.load.position} changes; gets meanwhile: {dict(cluster.probes)}")
        for process in cluster.workers + cluster.finders:
            if process.is_up():
                process.stop()


main()
