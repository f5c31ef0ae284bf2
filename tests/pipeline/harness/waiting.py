"""How the harness waits, and how it fails."""

import time
from collections.abc import Callable

LIMIT_S = 900


class Failure(Exception):
    pass


def wait_until(what: str, has_happened: Callable[[], bool]) -> None:
    deadline = time.monotonic() + LIMIT_S
    while not has_happened():
        if time.monotonic() > deadline:
            raise Failure(f"waited {LIMIT_S} s for {what}")
        time.sleep(0.3)
