"""A store whose file has been damaged."""

import os
from pathlib import Path

from shop import Shop
from trial import AT_LENGTH, DONE, ON_STORE, SEED, Trial

PAGE_BYTES = 8192
DATABASE = Path("store/store.db")


class Damage(Trial):
    def setUp(self) -> None:
        super().setUp()
        shop = Shop(SEED, keys=150)
        Path("first.jsonl").write_text(shop.capture(1000))
        Path("later.jsonl").write_text(shop.capture(200))
        self.output("replay", *ON_STORE, "first.jsonl")
        self.copy_store("store", "start")

    def expect_refusal(self, *command: str) -> None:
        before = DATABASE.read_bytes()
        self.assertRegex(self.finish(self.start(*command), 1), "error: .*store.db.*backup")
        self.assertTrue(DATABASE.read_bytes() == before, "the file was changed")

    def test_file_that_is_cut_short_or_overwritten_is_left_alone(self) -> None:
        size = DATABASE.stat().st_size
        for kept in size - 100, size - PAGE_BYTES, size // 2, 100, 1, None:
            self.copy_store("start", "store")
            if kept:
                os.truncate(DATABASE, kept)
            else:
                DATABASE.write_bytes(self.random.randbytes(size))
            for command in ("replay", *ON_STORE, "later.jsonl"), ("backup", "--store=store", "b"):
                with self.subTest(kept=kept, command=command[0]):
                    self.expect_refusal(*command)

    def test_log_without_its_database_is_not_taken_for_a_new_store(self) -> None:
        log = Path("store/store.db-wal")
        log.write_bytes(b"what a kill left" * 1000)
        os.truncate(DATABASE, 0)
        self.expect_refusal("replay", *ON_STORE, "later.jsonl")
        self.assertTrue(log.exists())

    def test_lost_page_stops_the_writer_that_meets_it_and_is_in_no_backup(self) -> None:
        pages = [page for (page,) in self.query("SELECT pageno FROM dbstat")]
        stops = 0
        for page in pages if AT_LENGTH else self.random.sample(pages, 10):
            self.copy_store("start", "store")
            with DATABASE.open("r+b") as file:
                file.seek((page - 1) * PAGE_BYTES)
                file.write(bytes(PAGE_BYTES))
            with self.subTest(page=page):
                self.finish(self.start("verify", "--store=store"), 1)
                writer = self.start("replay", *ON_STORE, "later.jsonl")
                log = self.finish(writer, 1, *DONE)
                if writer.returncode == 1 or "malformed" in log:
                    stops += 1
                    self.assertRegex(log, "error: .*store.db.*backup")
                    self.finish(self.start("replay", *ON_STORE, "later.jsonl"), 1)
                self.finish(self.start("backup", "--store=store", f"{page}.db"), 1)
                self.assertFalse(Path(f"{page}.db").exists())
        self.assertTrue(stops)
