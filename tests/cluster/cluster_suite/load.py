"""Random changes to a shop, with rows that instances share and values of every kind."""

import base64
import json
import random
import threading
from typing import Any

from confluent_kafka import Producer

TOPICS = [
    f"shop.public.{table}"
    for table in ("currency", "customer", "orders", "order_line", "product", "visit")
]
CUSTOMERS, ORDERS, PRODUCTS = 300, 900, 40
# The load leaves these customers alone, so any answer about one is known beforehand.
ANCHORS = range(1000, 1012)
CHANGES_PER_TURN, TURN_SECONDS = 20, 0.05
BALANCES = [0, -7, 1.5, 2.0, 1e300, "123456789012345678901234567890.5", 2**63, None]

Row = dict[str, Any]


class Load:
    def __init__(self, brokers: str, seed: int) -> None:
        self.producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True})
        self.random = random.Random(seed)
        self.position = 0
        self.visits: list[Row] = []
        self.lock = threading.RLock()
        self.is_on = False
        self.has_ended = threading.Event()
        self.thread = threading.Thread(target=self._run)
        self.thread.start()

    def send(self, table: str, operation: str, key: Row, columns: Row) -> None:
        with self.lock:
            self.position += 1
            row = key | columns
            source = {"name": "shop", "db": "shop", "schema": "public", "table": table}
            source |= {"connector": "postgresql"}
            message = {
                "op": operation,
                "before": row if operation == "d" else None,
                "after": None if operation == "d" else row,
                "source": source | {"lsn": self.position, "ts_ms": self.position},
            }
            # Copies of a row with no key must stay in order.
            place = {"key": json.dumps(key)} if key else {"partition": 0}
            self.producer.produce(f"shop.public.{table}", json.dumps(message), **place)

    def put_customer(self, number: int, operation: str = "c", **changed: Any) -> None:
        pick = self.random.choice
        columns = {
            "name": pick(["Zoë", 'a "b"\n', "007", "", "__debezium_unavailable_value"]),
            "street": pick(["High St", "a:b", "Mill/Lane"]),
            "door": pick([*range(40), 1.5, None]),
            "sponsor_id": pick([None, self.random.randrange(CUSTOMERS)]),
            "photo": base64.b64encode(self.random.randbytes(pick([0, 3, 8]))).decode(),
            "balance": pick(BALANCES),
            "tags": pick([{"a": [1, 2.50, "x"]}, [], "[1]"]),
            "vip": pick([True, False]),
            "nickname": None,
        }
        if operation == "u":
            del columns[pick(["name", "tags", "vip"])]
        self.send("customer", operation, {"id": number}, columns | changed)

    def put_order(self, number: int, customer: int, currency: str) -> None:
        pick = self.random.choice
        columns = {
            "customer_id": pick([customer, str(customer)]),
            "status": pick(["new", "paid", "paid", "draft"]),
            "total": self.random.randrange(500),
            "currency": currency,
        }
        self.send("orders", "c", {"id": number}, columns)

    def put_line(self, order: int, product: int) -> None:
        key = {"order_id": order, "line_no": self.random.randrange(3)}
        columns = {"product_id": product, "quantity": self.random.randrange(9)}
        self.send("order_line", "c", key, columns)

    def put_product(self, number: int) -> None:
        self.send("product", "c", {"id": number}, {"price": self.random.randrange(100)})

    def add_visit(self) -> None:
        visit = {"customer_id": self.random.randrange(30), "page": self.random.choice("ab")}
        self.visits.append(visit)
        self.send("visit", "c", {}, visit)

    def change(self) -> None:
        below = self.random.randrange
        roll = below(1000)
        if roll < 130:
            self.put_customer(below(CUSTOMERS), self.random.choice("cu"))
        elif roll < 160:
            self.send("customer", "d", {"id": below(CUSTOMERS)}, {})
        elif roll < 460:
            self.put_order(below(ORDERS), below(CUSTOMERS), self.random.choice(["EUR", "USD"]))
        elif roll < 520:
            self.send("orders", "d", {"id": below(ORDERS)}, {})
        elif roll < 820:
            self.put_line(below(ORDERS), below(PRODUCTS))
        elif roll < 900:
            self.send("order_line", "d", {"order_id": below(ORDERS), "line_no": below(3)}, {})
        elif roll < 925:
            self.put_product(below(PRODUCTS))
        elif roll < 930:
            self.send("product", "d", {"id": below(PRODUCTS)}, {})
        elif roll < 932:
            self.send("currency", "c", {"code": "USD"}, {"rate": 1 + below(5)})
        elif roll < 970 or not self.visits:
            self.add_visit()
        else:
            self.send("visit", "d", {}, self.visits.pop(below(len(self.visits))))

    def fill(self) -> None:
        self.send("currency", "c", {"code": "EUR"}, {"rate": 1})
        for number in ANCHORS:
            self.put_customer(number, sponsor_id=None)
            self.put_product(number)
            for order in range(10 * number, 10 * number + 10):
                self.put_order(order, number, "EUR")
                self.put_line(order, number)
        for _ in range(5000):
            self.change()

    def _run(self) -> None:
        while not self.has_ended.wait(TURN_SECONDS):
            with self.lock:
                for _ in range(CHANGES_PER_TURN if self.is_on else 0):
                    self.change()
            self.producer.poll(0)

    def pause(self) -> None:
        with self.lock:
            self.is_on = False
        assert self.producer.flush(60) == 0, "the broker did not take the load"

    def close(self) -> None:
        self.has_ended.set()
        self.thread.join()
