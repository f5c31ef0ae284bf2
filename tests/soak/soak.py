"""Runs the consumer for long at a steady rate. Passes only if all that it keeps levels off."""

import contextlib
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

from shop import STAGING, Shop

Sample = dict[str, int]

KEYS = 2000
CHANGES_PER_ROUND = 1000
ROUND_S = 2
GETS_PER_ROUND = 10
ROUNDS_PER_SAMPLE = 5
KEEP = "30s"
# From the second third of the run to the last, a median may grow by this share, or by its slack.
GROWTH = 0.05
SLACK = {"memory_kb": 512, "wal_kb": 1024, "store_kb": 256, "files": 1, "threads": 0}
SLACK_ROWS = 30


def take_sample(process_id: int, store: Path) -> Sample:
    process = Path(f"/proc/{process_id}")
    status = dict(re.findall(r"(\w+):\s+(\d+)", (process / "status").read_text()))
    sample = {
        "memory_kb": int(status["RssAnon"]) + int(status["VmSwap"]),
        "threads": int(status["Threads"]),
        "files": len(list((process / "fd").iterdir())),
        "wal_kb": (store / "store.db-wal").stat().st_size // 1024,
        "store_kb": (store / "store.db").stat().st_size // 1024,
    }
    with contextlib.closing(sqlite3.connect(f"file:{store}/store.db?mode=ro", uri=True)) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type='table'").fetchall():
            sample[table] = db.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0]
    return sample


def still_growing(samples: list[Sample]) -> list[str]:
    third = len(samples) // 3
    found = []
    for name in samples[-1]:
        middle, last = (
            statistics.median(sample.get(name, 0) for sample in part)
            for part in (samples[third : 2 * third], samples[2 * third :])
        )
        grows = last - middle > max(middle * GROWTH, SLACK.get(name, SLACK_ROWS))
        print(f"{name:20} {middle:10.0f} {last:10.0f}  {'GROWS' if grows else 'level'}")
        if grows:
            found.append(name)
    return found


def get_instance(address: str, iid: int) -> bool:
    try:
        with urllib.request.urlopen(f"{address}/v1/instances/Customer/{iid}", timeout=60) as reply:
            return bool(reply.read())
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise
        return False


def wait_for_address(log: Path) -> str:
    for _ in range(600):
        if found := re.search(r"http://127\.0\.0\.1:\d+", log.read_text()):
            return found[0]
        time.sleep(0.1)
    sys.exit(f"the consumer did not start:\n{log.read_text()}")


def soak(build: Path, minutes: float, folder: Path, stack: contextlib.ExitStack) -> list[str]:
    program, store, log = build / "iidfinder", folder / "store", folder / "log"
    (folder / "staging.xml").write_text(STAGING)
    cluster = stack.enter_context(
        subprocess.Popen(
            build / "tests/tools/mock_cluster", stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
    )
    assert cluster.stdout
    brokers = cluster.stdout.readline().decode().strip()
    shop = Shop(seed=1, keys=KEYS, drift=100)

    def produce(capture: str) -> None:
        load = [str(build / "tests/tools/load_capture"), brokers, "/dev/stdin"]
        subprocess.run(load, input=capture, text=True, check=True)

    produce(shop.capture(CHANGES_PER_ROUND))
    produce('{"topic": "feed", "key": "{}"}')  # the embedded cluster has no other way to create it
    on_store = [f"--staging={folder}/staging.xml", f"--store={store}"]
    options = [f"--brokers={brokers}", "--listen=0", "--feed=feed", f"--remember-deletes={KEEP}"]
    consumer = stack.enter_context(
        subprocess.Popen(
            [program, "run", *on_store, *options], stderr=stack.enter_context(log.open("w"))
        )
    )
    stack.callback(consumer.kill)
    address = wait_for_address(log)

    samples: list[Sample] = []
    start, rounds, gets = time.monotonic(), 0, 0
    while time.monotonic() - start < minutes * 60:
        if consumer.poll() is not None:
            return [f"the consumer stopped:\n{log.read_text()[-2000:]}"]
        produce(shop.capture(CHANGES_PER_ROUND))
        gets += sum(get_instance(address, shop.any_key()) for _ in range(GETS_PER_ROUND))
        rounds += 1
        time.sleep(max(0, start + rounds * ROUND_S - time.monotonic()))
        if rounds % ROUNDS_PER_SAMPLE == 0:
            drop = ["dead-letters", "drop", f"--store={store}", f"--older-than={KEEP}"]
            subprocess.run([program, *drop], capture_output=True, check=True)
            samples.append(take_sample(consumer.pid, store))
            print(f"{time.monotonic() - start:.0f}s", *map("%s=%d".__mod__, samples[-1].items()))

    consumer.terminate()
    consumer.wait()
    print(f"{sum(shop.offsets.values())} messages, {gets} instances read")
    print(*log.read_text().splitlines()[-3:], sep="\n")
    faults = [f"{name} does not level off" for name in still_growing(samples)]
    if consumer.returncode not in (0, 3):
        faults.append(f"the consumer ended with status {consumer.returncode}")
    if subprocess.run([program, "verify", f"--store={store}"], check=False).returncode:
        faults.append("verify finds a difference")
    if not gets or not samples[-1]["_dead_letter"]:
        faults.append("no instance was read, or no dead letter made")
    return faults


def main() -> None:
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="iidfinder-soak-"))
        faults = soak(Path(sys.argv[1]).resolve(), float(sys.argv[2]), Path(folder), stack)
    print("FAILED: " + "; ".join(faults) if faults else "PASSED")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
