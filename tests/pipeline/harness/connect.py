"""A Kafka Connect worker, by its REST API and the pipe that tests/pipeline/connect reads."""

import json
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from .waiting import Failure, wait_until


class Connect:
    def __init__(self, address: str, crash_pipe: Path) -> None:
        self.address = address
        self.crash_pipe = crash_pipe
        self.opener = build_opener(ProxyHandler({}))

    def request(self, method: str, path: str, body: object = None) -> Any:
        """None while the worker is starting or rebalancing."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = Request(f"http://{self.address}{path}", data, headers, method=method)
        try:
            with self.opener.open(request, timeout=120) as response:
                return json.loads(response.read() or "{}")
        except HTTPError as error:
            if error.code == 400:
                raise Failure(f"{method} {path}: {error.read().decode()}") from error
            return None
        except OSError:
            return None

    def insist(self, method: str, path: str, body: object = None) -> None:
        wait_until(
            f"Connect to accept {method} {path}",
            lambda: self.request(method, path, body) is not None,
        )

    def add(self, name: str, settings: dict[str, str]) -> None:
        self.insist("GET", "/health")
        self.insist("PUT", f"/connectors/{name}/config", settings)

    def remove(self, name: str) -> None:
        self.insist("DELETE", f"/connectors/{name}")

    def check(self, name: str) -> None:
        status = self.request("GET", f"/connectors/{name}/status")
        for part in [status["connector"], *status["tasks"]] if status else []:
            if part["state"] == "FAILED":
                raise Failure(f"the connector {name} failed: {part['trace']}")

    def has_saved_snapshot(self, name: str) -> bool:
        """Until then a restart takes a new snapshot, which would not tell of deletes."""
        saved = self.request("GET", f"/connectors/{name}/offsets")
        return bool(saved and saved["offsets"] and "snapshot" not in saved["offsets"][0]["offset"])

    def crash(self) -> None:
        self.crash_pipe.write_text("\n")
