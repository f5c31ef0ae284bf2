"""The consumer and its feed through kills, and a broker that hangs or dies."""

import os
import signal
import time
from pathlib import Path

from broker import FOLDER, BrokerTrial, frozen, kafka_script, wait_for
from trial import AT_LENGTH

MIB = 1 << 20
OUTBOX_LIMIT = 64 * MIB
SHARED_PRODUCT = """<staging><lu name="Customer" sourceAvailable="false">
  <table name="customer" key="id" iid="name">
    <table name="product" key="id"><link column="id" parent="product_id"/></table>
</table></lu></staging>"""


def broker_process() -> int:
    return int((FOLDER / "pid").read_text())


class Outages(BrokerTrial):
    def setUp(self) -> None:
        super().setUp()
        self.create_shop_topics()

    def test_kills(self) -> None:
        kills = 200 if AT_LENGTH else 3
        self.send_changes(500)
        for _ in range(kills):
            self.send_changes(150)
            before = self.committed()
            consumer = self.start_run("--batch-messages=10", *self.feeding)
            if self.random.random() < 0.8:
                self.wait_until(lambda before=before: self.committed() > before)
            time.sleep(self.random.uniform(0, 0.4))
            consumer.kill()
            self.finish(consumer, -signal.SIGKILL)
        self.run_to_end(*self.feeding)
        self.expect_unbroken_result()
        self.assertTrue(self.feed_is_the_store())
        print(f"{self.id()}: {kills} kills")

    def test_broker_hangs_and_dies_while_the_feed_is_busy(self) -> None:
        consumer = self.start_run("--batch-messages=10", *self.feeding)
        # The longest is past the timeouts of a transaction and of a socket.
        for hang_s in (2, 25, 70, None) if AT_LENGTH else (2,):
            before = self.committed()
            self.send_changes(2000)
            self.wait_until(lambda before=before: self.committed() > before + 200)
            if hang_s:
                with frozen(broker_process()):
                    time.sleep(hang_s)
            else:
                os.kill(broker_process(), signal.SIGKILL)
                kafka_script("stop")
                kafka_script("start")
            self.send_changes(500)
            self.catch_up(consumer)
            self.wait_until(self.feed_is_the_store)
        self.stop(consumer)
        self.run_to_end(*self.feeding)
        self.expect_unbroken_result()

    def test_feeds_topic_is_deleted(self) -> None:
        self.send_changes(1000)
        consumer = self.start_run(*self.feeding)
        self.catch_up(consumer)
        self.wait_until(self.feed_is_the_store)
        with frozen(consumer.pid):
            wait_for(self.admin.delete_topics([self.feed]))
            self.create(self.feed, 2, cleanup_policy="compact")
        self.send_changes(20)
        self.catch_up(consumer)
        self.wait_until(self.feed_is_the_store)

    def test_input_waits_while_the_outbox_is_full(self) -> None:
        def change_product(version: int) -> str:
            return self.shop.message("product", "c", {"id": 1, "version": version})

        # Each change to the product puts 1 MiB of IIDs in the outbox.
        Path("staging.xml").write_text(SHARED_PRODUCT)
        rows = ({"id": key, "name": f"{key:01024}", "product_id": 1} for key in range(1024))
        self.send("".join(self.shop.message("customer", "c", row) for row in rows))
        self.run_to_end(*self.feeding)
        before = self.committed()
        self.send("".join(map(change_product, range(120))))
        consumer = self.start_run("--batch-messages=1", *self.feeding)
        self.wait_until(lambda: self.committed() > before)

        with frozen(broker_process()):  # the consumer has fetched them all by now
            self.wait_until(lambda: "the outbox is full" in self.log_of(consumer))
            self.assertLess(self.committed(), self.sent)
            outbox = self.count("SELECT length(marks) FROM _outbox")
            self.assertTrue(OUTBOX_LIMIT < outbox < OUTBOX_LIMIT + 4 * MIB, outbox)
        self.catch_up(consumer)
        self.wait_until(lambda: not self.count("SELECT count(*) FROM _outbox"))
        self.stop(consumer)
        self.assertTrue(self.feed_is_the_store())
        self.assertEqual(self.query("SELECT DISTINCT version FROM product"), [(119,)])
