"""The cluster's processes, and ways to wait for them."""

import http.client
import json
import re
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

PATIENCE_SECONDS = 90
T = TypeVar("T")


def wait_for(what: str, attempt: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := attempt()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def exactly(text: str | bytes) -> str:
    """JSON with its members in order, in which 2, 2.0, "2" and true all differ."""
    return json.dumps(json.loads(text, parse_float=lambda digits: [digits, "real"]), sort_keys=True)


def path_of(lu: str, iid: str) -> str:
    return f"/v1/instances/{lu}/{quote(iid, safe='')}"


class Process:
    def __init__(self, folder: Path, command: list[str]) -> None:
        self.folder = folder
        self.command = [*command, "--store", str(folder)]
        self.log_file = folder.with_suffix(".log")
        self.process: subprocess.Popen[bytes] | None = None
        self.log_start = self.port = 0
        self.is_paused = False

    def start(self) -> None:
        with self.log_file.open("ab") as log:
            self.log_start = log.tell()
            self.process = subprocess.Popen(self.command, stderr=log)
        if "--listen" in self.command:
            self.port = int(self.wait_for_log(r"http://127\.0\.0\.1:(\d+)")[1])

    def log(self) -> str:
        """Since its last start."""
        return self.log_file.read_bytes()[self.log_start :].decode(errors="replace")

    def forget_log(self) -> None:
        self.log_start = self.log_file.stat().st_size

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        return wait_for(f"{self.log_file} to say {pattern}", lambda: re.search(pattern, self.log()))

    def is_up(self) -> bool:
        if self.process and self.process.poll() is not None:
            raise AssertionError(f"{self.folder.name} ended by itself:\n{self.log()[-2000:]}")
        return self.process is not None and not self.is_paused

    def pause(self, is_paused: bool) -> None:
        assert self.process
        self.is_paused = is_paused
        self.process.send_signal(signal.SIGSTOP if is_paused else signal.SIGCONT)

    def stop(self) -> None:
        process, self.process, self.port = self.process, None, 0
        assert process
        process.terminate()
        assert process.wait(PATIENCE_SECONDS) == 0, self.log()[-2000:]

    def kill(self) -> None:
        process, self.process, self.port = self.process, None, 0
        if process:
            process.kill()
            process.wait()

    def ask(self, path: str, method: str = "GET") -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        connection.request(method, path)
        return connection

    def get(self, path: str, method: str = "GET") -> tuple[int, bytes]:
        return answer_on(self.ask(path, method))

    def shards(self) -> list[str]:
        """The names of those that it serves."""
        status, body = self.get("/v1/status")
        stores: list[Any] = json.loads(body)["stores"] if status == 200 else []
        return [store["name"] for store in stores]


def answer_on(connection: http.client.HTTPConnection) -> tuple[int, bytes]:
    try:
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()
