"""A source database whose tables come and go, or are locked, while instances are extracted."""

import contextlib
import sqlite3
import time
from pathlib import Path

from shop import Shop, write_source
from trial import AT_LENGTH, ON_STORE, SEED, Trial

EXTRACT = ("--config=source.ini", *ON_STORE)


class Source(Trial):
    def test_errors_amid_extractions_leave_no_instance_half_read(self) -> None:
        shop = Shop(SEED, keys=300)
        shop.capture(3000)
        write_source(shop)
        rows = shop.rows["customer"].values()
        Path("roots.jsonl").write_text("".join(shop.message("customer", "c", row) for row in rows))
        self.output("replay", *EXTRACT, "roots.jsonl")
        unbroken = self.state()
        self.assertGreater(len(unbroken["rows"]), 3 * len(rows))

        source = self.enterContext(contextlib.closing(sqlite3.connect("source.db", timeout=60)))
        failures = 0
        for _ in range(20 if AT_LENGTH else 2):
            self.copy_store("nothing", "store")
            table = self.random.choice(["orders", "line", "product"])
            source.executescript(f"ALTER TABLE {table} RENAME TO away")
            writer = self.start("replay", *EXTRACT, "roots.jsonl", "--batch-messages=20")
            self.wait_until(self.committed)
            source.execute("BEGIN EXCLUSIVE")
            time.sleep(self.random.uniform(0, 0.2))
            source.commit()
            time.sleep(self.random.uniform(0, 0.05))
            source.executescript(f"ALTER TABLE away RENAME TO {table}")
            failures += "failed" in self.finish(writer)
            self.output("replay", *EXTRACT, "roots.jsonl")
            self.expect_state(unbroken)
        self.assertTrue(failures or not AT_LENGTH)
