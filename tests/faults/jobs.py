"""Each command that writes, set up so that it can be broken again and again."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from shop import STAGING, Shop
from trial import ON_STORE, SEED, State, Trial


class Jobs(Trial):
    """A subclass gives `changes`, the size of the shop, and `break_often`."""

    changes: int
    command: tuple[str, ...]
    unbroken: State

    def break_often(self) -> None:
        raise NotImplementedError

    def setUp(self) -> None:
        super().setUp()
        self.shop = Shop(SEED, keys=self.changes // 10)
        Path("first.jsonl").write_text(self.shop.capture(self.changes))
        self.product = ""  # a file that the command makes, if it does not change the store
        self.use_product: Callable[[], object] = lambda: None
        self.check_more: Callable[[], object] = lambda: None

    def fill(self, *options: str) -> None:
        self.output("replay", *ON_STORE, "first.jsonl", *options)

    def rewind(self) -> None:
        self.copy_store("start", "store")
        for file in Path().glob("copy.db*"):
            file.unlink()

    def carry_on(self) -> None:
        """Runs the same command again, unless the file that it makes is there."""
        if not (self.product and Path(self.product).exists()):
            self.output(*self.command)

    def expect_unbroken_result(self) -> None:
        self.use_product()
        self.check_more()
        self.expect_state(self.unbroken)

    def trial(self, *command: str) -> None:
        self.command = command
        self.copy_store("store", "start")
        self.output(*command)
        self.use_product()
        self.unbroken = self.state()
        self.assertGreater(len(self.unbroken["rows"]), self.changes // 20)
        self.break_often()

    def replay(self, capture: str) -> None:
        self.trial("replay", *ON_STORE, capture, f"--batch-messages={self.changes // 4}")

    def test_first_ingest(self) -> None:
        self.replay("first.jsonl")

    def test_later_ingest(self) -> None:
        self.fill()
        Path("later.jsonl").write_text(self.shop.capture(self.changes))
        self.replay("later.jsonl")

    def test_sync(self) -> None:
        # Without its DELETE, the function leaves a row for each time that it ran.
        Path("staging.xml").write_text(STAGING.replace("DELETE FROM totals;", ""))
        self.fill("--sync-mode=off")
        self.trial("sync", *ON_STORE, "Customer", "--all")

    def test_migration(self) -> None:
        self.fill()
        link = '<link column="customer_id" parent="id"/>'
        changed = '<link column="id" parent="id"/><column name="note" keep="false"/>'
        Path("staging.xml").write_text(STAGING.replace(link, changed))
        self.trial("migrate", *ON_STORE, "--drop")

    def test_backup(self) -> None:
        def restore() -> None:
            shutil.rmtree("store")
            self.output("restore", "--store=store", "copy.db")

        self.fill()
        self.product, self.use_product = "copy.db", restore
        self.trial("backup", "--store=store", "copy.db")

    def test_restore(self) -> None:
        self.fill()
        self.output("backup", "--store=store", "backup.db")
        shutil.rmtree("store")
        self.product = "store/store.db"
        self.trial("restore", "--store=store", "backup.db")

    def test_load(self) -> None:
        self.fill()
        customers = list(self.shop.rows["customer"])
        rows = (f"{-key},{self.random.choice(customers)}\n" for key in range(1, self.changes))
        Path("orders.csv").write_text("id,customer_id\n" + "".join(rows))
        self.trial("load", *ON_STORE, "--csv=orders.csv", "orders")

    def test_erase(self) -> None:
        def expect_no_trace() -> None:
            for file in Path("store").glob("store.db*"):
                self.assertFalse(b"a secret" in file.read_bytes(), file)

        with Path("first.jsonl").open("a") as capture:
            capture.write(self.shop.message("customer", "c", {"id": -1, "note": "a secret"}))
        self.fill()
        self.assertIn("a secret", json.dumps(self.rows()))
        self.check_more = expect_no_trace
        self.trial("erase", *ON_STORE, "Customer", "--", "-1")
