"""docs/openapi.yaml and the metrics, against a running server."""

import json
import re
import unittest
from urllib.parse import quote, urlencode

import jsonschema
import yaml
from prometheus_client.parser import text_string_to_metric_families
from shop import ODD_IID, ROOT, shop, wait_for

TEXT = (ROOT / "docs" / "openapi.yaml").read_text()
DOCUMENT = yaml.safe_load(TEXT)
OPERATIONS = {
    operation["operationId"]: (path, method.upper(), operation)
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}


def resolved(part):
    if "$ref" not in part:
        return part
    kind, name = part["$ref"].split("/")[-2:]
    return DOCUMENT["components"][kind][name]


def parameters_of(name):
    return [resolved(each) for each in OPERATIONS[name][2].get("parameters", [])]


class OpenApi(unittest.TestCase):
    def call(self, name, expected=200, server=None, headers=None, **values):
        """Makes a request from the description and its examples, and checks the answer by it."""
        path, method, operation = OPERATIONS[name]
        query = {}
        for parameter in parameters_of(name):
            needed = parameter["example"] if parameter.get("required") else None
            value = values.pop(parameter["name"], needed)
            if parameter["in"] == "path":
                path = path.replace(f"{{{parameter['name']}}}", quote(str(value), safe=""))
            elif value is not None:
                query[parameter["name"]] = value
        self.assertEqual(values, {}, "these parameters are not described")
        answer = (server or shop().server).ask(f"{path}?{urlencode(query)}", method, headers)
        self.assertEqual(answer.status, expected, answer.text)

        responses = operation["responses"]
        response = resolved(responses.get(str(expected), responses["default"]))
        for header in response.get("headers", {}):
            self.assertIn(header, answer.headers)
        if answer.text:
            kind = answer.headers.get_content_type()
            schema = response["content"][kind]["schema"] | {"components": DOCUMENT["components"]}
            body = json.loads(answer.text) if kind == "application/json" else answer.text
            jsonschema.validate(body, schema, jsonschema.Draft202012Validator)
        return answer

    def test_the_server_gives_this_description_and_has_no_other_paths(self):
        self.assertEqual(shop().server.ask("/openapi.yaml").text, TEXT)
        routes = (ROOT / "src" / "server" / "routes.c").read_text()
        served = re.findall(r'\{"(GET|POST)", "([^"]+)"', routes)
        described = [(method, path.split("{")[0]) for path, method, _ in OPERATIONS.values()]
        self.assertCountEqual(served, described)

    def test_every_operation_answers_as_described(self):
        wait_for(lambda: json.loads(self.call("getTrend").text)["samples"])
        for name in OPERATIONS:
            with self.subTest(name):
                self.call(name)

    def test_every_example_choice_and_bound_holds(self):
        for name in OPERATIONS:
            for parameter in parameters_of(name):
                schema = parameter["schema"]
                good = [*schema.get("enum", []), parameter.get("example")]
                good += [schema.get("minimum"), schema.get("maximum")]
                bad = ["other"] if "enum" in schema or schema["type"] == "integer" else []
                bad += [schema["minimum"] - 1] if "minimum" in schema else []
                bad += [schema["maximum"] + 1] if "maximum" in schema else []
                for value in [each for each in good + bad if each is not None]:
                    with self.subTest(name, parameter=parameter["name"], value=value):
                        self.call(name, 400 if value in bad else 200, **{parameter["name"]: value})

    def test_the_other_outcomes_are_as_described(self):
        tag = self.call("getInstance", iid=ODD_IID).headers["ETag"]
        self.call("getInstance", 304, headers={"If-None-Match": tag}, iid=ODD_IID)
        self.call("getInstance", 404, iid="404")
        self.call("getInstance", 400, lu="Nobody")
        self.call("syncInstance", 404, iid="404")
        self.call("getDeadLetter", 404, id=404)
        for key in (103, 104, 105, 999):
            self.call("explainRow", key=key)

    def test_only_what_is_described_as_open_needs_no_token(self):
        token = shop().folder / "token"
        token.write_text("0123456789abcdef")
        server = shop().serve("--token-file", token)
        self.addCleanup(server.stop)
        for name, (_, _, operation) in OPERATIONS.items():
            with self.subTest(name):
                self.call(name, 200 if operation.get("security") == [] else 401, server)
                self.call(name, 200, server, {"Authorization": "Bearer 0123456789abcdef"})

    def test_prometheus_reads_the_metrics_and_the_manual_lists_them(self):
        manual = (ROOT / "docs" / "http.md").read_text()
        for family in text_string_to_metric_families(self.call("getMetrics").text):
            self.assertTrue(family.samples, family.name)
            self.assertIn(f"`{family.name.removeprefix('iidfinder_')}", manual)
