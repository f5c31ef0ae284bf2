"""TLS and SASL/SCRAM, and a broker that refuses or cannot be reached at the start."""

import socket
from pathlib import Path

from broker import FOLDER, BrokerTrial
from confluent_kafka import libversion

SCRAM = {"sasl.mechanism": "SCRAM-SHA-512"}
HAS_SOUND_SCRAM = libversion()[1] >= 0x02060100
BEST = SCRAM if HAS_SOUND_SCRAM else {}
PASSWORD = (FOLDER / "password").read_text().strip()
SECURE = {
    "security.protocol": "SASL_SSL",
    "ssl.ca.location": str(FOLDER / "certificate.pem"),
    "sasl.mechanism": "PLAIN",
    "sasl.username": "tester",
    "sasl.password": "${KAFKA_PASSWORD}",
}


def write_config(name: str, properties: dict[str, str]) -> str:
    lines = [f"{key} = {value}\n" for key, value in properties.items() if value]
    Path(f"{name}.ini").write_text("[kafka]\n" + "".join(lines))
    return f"--config={name}.ini"


class Access(BrokerTrial):
    def setUp(self) -> None:
        super().setUp()
        self.create_shop_topics()
        self.send_changes(300)
        self.address = (FOLDER / "secure-address").read_text().strip()

    def test_consumer_and_feed_work_through_tls_and_sasl(self) -> None:
        options = ("--until-end", write_config("secure", SECURE | BEST), *self.feeding)
        log = self.finish(self.start_run(*options, KAFKA_PASSWORD=PASSWORD))
        self.assertNotIn(PASSWORD, log)
        self.expect_unbroken_result()
        self.assertTrue(self.feed_is_the_store())

    def test_refusal_names_its_cause_and_the_right_settings_carry_on(self) -> None:
        unused = self.enterContext(socket.socket())
        unused.bind(("127.0.0.1", 0))
        cases = {
            "password": ({"sasl.password": "not-the-password"}, "uthentication"),
            "mechanism": ({"sasl.mechanism": "SCRAM-SHA-256"}, "mechanism"),
            "trust": ({"ssl.ca.location": ""}, "certificate"),
            "plain": ({"security.protocol": "PLAINTEXT"}, "security.protocol"),
            "unreachable": ({}, "Connection refused"),
        }
        if not HAS_SOUND_SCRAM:
            cases["library"] = (SCRAM, "librdkafka is 2.6.1 or later")
        # Each waits a while before it gives up, so they run side by side.
        refused = {
            name: self.start_run(
                write_config(name, SECURE | changes),
                f"--store={name}",
                *([] if changes else [f"--brokers=127.0.0.1:{unused.getsockname()[1]}"]),
                KAFKA_PASSWORD=PASSWORD,
            )
            for name, (changes, _) in cases.items()
        }
        for name, process in refused.items():
            with self.subTest(name):
                log = self.finish(process, 1)
                self.assertRegex(log, f"(?m)^error: .*{cases[name][1]}")
                self.assertLess(log.count("\n"), 20, log)
                self.assertNotRegex(log, f"{PASSWORD}|not-the-password")
        self.copy_store("password", "store")
        secure = write_config("secure", SECURE)
        self.finish(self.start_run("--until-end", secure, KAFKA_PASSWORD=PASSWORD))
        self.expect_unbroken_result()
