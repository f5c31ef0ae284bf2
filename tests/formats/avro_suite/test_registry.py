"""Outages, credentials and TLS, and the schemas that a store keeps."""

import signal
import ssl
import subprocess
from contextlib import closing

from avro_case import KEY, ON_STORE, Case, encode, prefix, record
from mock_registry import Registry

ROW = record("Row", id="int")


class Outages(Case):
    def start_into_an_outage(self, *flags: str) -> "subprocess.Popen[str]":
        """Returns once the message before the one that has to wait is committed."""
        self.insert(1)
        self.replay()
        self.registry.failing_status = 503
        self.insert(2)
        self.send(self.framed(ROW, {"id": 3}))
        self.insert(4)
        process = self.start_replay(*flags)
        self.wait_until(lambda: len(self.query("SELECT 1 FROM customer")) == 2)
        return process

    def test_outage_pauses_and_makes_no_dead_letter(self) -> None:
        process = self.start_into_an_outage()
        self.wait_until(lambda: self.registry.requests.count("/schemas/ids/3") >= 2)
        self.registry.failing_status = 0
        log = self.finish(process)
        self.assertEqual((log.count("out of reach"), log.count("answers again")), (1, 1))
        self.assertLess(len(self.registry.requests), 20)
        self.expect_ids(1, 2, 3, 4)

    def test_stop_while_the_registry_hangs_loses_nothing(self) -> None:
        process = self.start_into_an_outage()
        self.registry.answers.clear()
        asked = len(self.registry.requests)
        self.wait_until(lambda: len(self.registry.requests) > asked)
        process.send_signal(signal.SIGTERM)
        self.finish(process, 1)
        self.registry.failing_status = 0
        self.registry.answers.set()
        self.replay()
        self.expect_ids(1, 2, 3, 4)

    def test_until_a_time_waits_for_the_schema(self) -> None:
        for number in 1, 2, 3:
            self.insert(number, at=60 * number)
        self.registry.failing_status = 429
        process = self.start_replay("--until", "1970-01-01T00:02Z")
        self.wait_until(lambda: self.registry.requests)
        self.registry.failing_status = 0
        self.finish(process)
        self.expect_ids(1, 2)

    def test_c_api_leaves_the_message_to_be_fed_again(self) -> None:
        self.register(ROW)
        self.registry.failing_status = 503
        process = self.start(self.registry.url, program="FEED_AVRO")
        self.wait_until(lambda: len(self.registry.requests) >= 2)
        self.registry.failing_status = 0
        self.assertIn("HTTP status 503", self.finish(process))
        self.expect_ids(1)

    def test_next_url_stands_in(self) -> None:
        broken = self.enterContext(closing(Registry()))
        broken.failing_status = 500
        self.insert(1)
        log = self.replay("--schema-registry", f"{broken.url}, {self.registry.url}/", offline=True)
        self.assertNotIn("out of reach", log)
        self.expect_ids(1)


class StoredSchemas(Case):
    def test_store_decodes_values_and_keys_without_the_registry(self) -> None:
        self.insert(1)
        self.replay()
        self.insert(2)
        self.send(None, self.framed(KEY, {"id": 1}))
        self.replay(offline=True)
        self.expect_ids(2)

    def test_registry_that_was_replaced_overrules_the_store(self) -> None:
        self.send(self.framed(record("Row", id="int", old="int"), {"id": 1, "old": 1}))
        self.replay()
        self.ids.clear()
        self.send(self.framed(record("Row", id="int", new="int"), {"id": 2, "new": 2}))
        self.assertIn("not the schema that it was", self.replay())
        self.assertEqual([row.get("new") for row in self.rows()], [None, 2])


class Settings(Case):
    def test_no_registry_stops_unless_told_that_there_is_none(self) -> None:
        self.insert(1)
        self.assertIn("give --schema-registry", self.replay(offline=True, status=2))
        self.expect_reasons()
        self.replay("--schema-registry", "none", offline=True, status=3)
        self.expect_reasons("schemas/ids/1")

    def test_dead_letter_is_applied_once_there_is_a_registry(self) -> None:
        self.send(encode(ROW, {"id": 200}), headers={"__value_schema_id": prefix(200)})
        self.replay(status=3)
        self.registry.put("schemas/ids/200", ROW)
        flags = ("--all", *ON_STORE, "--schema-registry", self.registry.url)
        self.finish(self.start("dead-letters", "retry", *flags))
        self.expect_ids(200)

    def test_other_binary_data_is_a_dead_letter_without_a_registry(self) -> None:
        for value in prefix(0) + b"x", b"\0garbage", b"\0\0\0":
            self.send(value)
        self.replay(offline=True, status=3)
        self.expect_reasons("not valid JSON", "no registry", "not valid JSON")

    def test_wrong_url_stops(self) -> None:
        self.insert(1)
        for url, cause in (f"{self.registry.url}/wrong", "404"), ("registry:8081", "http://"):
            self.assertIn(cause, self.replay("--schema-registry", url, offline=True, status=2))
        self.expect_reasons()

    def test_credentials_are_sent_and_never_logged(self) -> None:
        self.registry.credentials = "user:SECRET/@"
        self.insert(1)
        user = ("--schema-registry-user", "user", "--schema-registry-password")
        log = self.replay(*user, "SECRET", status=2)
        self.assertIn("refuses", log)
        for password in "SECRET", "1/SECRET":
            url = self.registry.url.replace("//", f"//127.0.0.1:{password}@")
            log += self.replay("--schema-registry", url, offline=True, status=2)
        self.expect_reasons()
        self.assertNotIn("SECRET", log + self.replay(*user, "SECRET/@"))
        self.expect_ids(1)

    def test_tls_with_certificates_on_both_sides(self) -> None:
        request = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        )
        subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self.folder / "cert.pem")
        tls.load_cert_chain(self.folder / "cert.pem", self.folder / "key.pem")
        tls.verify_mode = ssl.CERT_REQUIRED
        self.registry = self.enterContext(closing(Registry(tls)))
        self.insert(1)
        self.assertIn("certificate", self.replay(status=2))
        files = {"ca": "cert.pem", "cert": "cert.pem", "key": "key.pem"}
        self.replay(*(f"--schema-registry-{name}={file}" for name, file in files.items()))
        self.expect_ids(1)
