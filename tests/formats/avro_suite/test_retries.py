"""Dead letters that were kept for want of a schema."""

from avro_case import KEY, NAMED, Case, change


class Retries(Case):
    def retry(self, *flags: str, status: int) -> str:
        process = self.start("dead-letters", "retry", "--store", "store", "--all", *flags)
        return self.finish(process, status)

    def test_letters_apply_with_their_binary_headers_once_a_registry_answers(self) -> None:
        self.insert(200, "large")
        moved = change("c", {"id": 2, "name": "__debezium_unavailable_value"}, 2)
        old_key = self.framed(KEY, {"id": 200})
        self.send(self.framed(NAMED, moved), headers={"__debezium.oldkey": old_key})
        self.replay("--schema-registry", "none", offline=True, status=3)

        self.assertIn("give --schema-registry", self.retry(status=3))
        self.registry.failing_status = 503
        self.assertIn("out of reach", self.retry("--schema-registry", self.registry.url, status=3))
        self.expect_reasons("schemas/ids/1", "schemas/ids/1")

        self.registry.failing_status = 0
        self.retry("--schema-registry", self.registry.url, status=0)
        self.assertEqual(self.rows()[0], {"id": 2, "name": "large"})
        self.expect_reasons()
