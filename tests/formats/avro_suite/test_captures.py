"""Avro topics as `iidfinder capture` and kcat save them."""

import json
import os
import subprocess
from decimal import Decimal

from avro_case import KEY, ON_STORE, TOPIC, Case, change, envelope, optional

MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
PRICED = envelope(id="int", name=optional("string"), price=optional(MONEY))
ROW = {"id": 100, "name": "é\\", "price": Decimal("-1.25")}
# How libavro shows the insert of that row.
SHOWN = change("c", {"Value": {"id": 100, "name": {"string": "é\\"}, "price": {"bytes": "\x83"}}})
SHOWN["source"]["lsn"] = {"long": 1}


class Captures(Case):
    def produce_the_row(self) -> str:
        """Returns the address of a cluster that has it."""
        cluster = subprocess.Popen(
            [os.environ["MOCK_CLUSTER"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.enterContext(cluster)
        self.addCleanup(cluster.kill)
        assert cluster.stdout
        address = cluster.stdout.readline().strip()
        message = self.framed(KEY, {"id": 100}) + b"|||" + self.framed(PRICED, change("c", ROW))
        command = ["kcat", "-P", "-b", address, "-t", TOPIC, "-p0", "-K|||", "-D###"]
        subprocess.run(command, input=message, check=True)
        return address

    def test_capture_replays_into_a_new_store_without_the_registry(self) -> None:
        flags = ("--brokers", self.produce_the_row(), "--schema-registry", self.registry.url)
        self.finish(self.start("capture", *flags, "--topics", TOPIC, "--output", "saved"))
        self.finish(self.start("replay", *ON_STORE, "saved"))
        self.assertEqual(self.rows(), [ROW])

    def test_kcat_lines_with_raw_bytes(self) -> None:
        command = ["kcat", "-C", "-J", "-c1", "-b", self.produce_the_row(), "-t", TOPIC, "-p0"]
        (self.folder / "saved").write_bytes(subprocess.check_output(command))
        self.finish(
            self.start("replay", *ON_STORE, "--schema-registry", self.registry.url, "saved")
        )
        self.assertEqual(self.rows(), [ROW])

    def test_run_goes_on_after_lines_that_kcat_decoded(self) -> None:
        ids = {"key_schema_id": self.register(KEY), "value_schema_id": self.register(PRICED)}
        self.send_line(key={"id": 100}, payload=SHOWN, **ids)
        self.replay()
        self.assertEqual(self.rows(), [ROW])
        self.finish(
            self.start("run", *ON_STORE, "--brokers", self.produce_the_row(), "--until-end")
        )

    def test_lines_that_kcat_could_not_decode(self) -> None:
        self.send_line(key=None, key_error="no schema", payload=None)
        self.send_line(key=None, payload={"id": 1}, value_schema_id=self.register(PRICED))
        self.replay(status=3)
        self.expect_reasons("could not decode", "does not fit schema 1")

    def test_bare_values_that_kcat_decoded(self) -> None:
        self.stage("<column name='price' type='decimal' scale='2' encoding='base64'/>")
        flattened = SHOWN["after"]["Value"] | {"id": 101}
        self.lines = [json.dumps(SHOWN), json.dumps(flattened)]
        self.replay("--topic", TOPIC, offline=True)
        self.assertEqual(self.rows(), [ROW, ROW | {"id": 101}])
