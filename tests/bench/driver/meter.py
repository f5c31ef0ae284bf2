"""Runs a process and measures its time, CPU, memory and disk."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .errors import BenchError
from .figures import Run, now
from .tools import Argument

DISK_SAMPLE_SECONDS = 0.5
LOG_TAIL_LINES = 20


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def disk_bytes(folders: Sequence[Path]) -> int:
    total = 0
    for folder in folders:
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(FileNotFoundError):
                    total += os.stat(os.path.join(parent, name)).st_blocks * 512
    return total


class Meter:
    """A child process, measured from its start, or from begin(), to its exit, or to end()."""

    def __init__(self, command: Sequence[Argument], log: Path, folders: Sequence[Path]) -> None:
        self.name = Path(str(command[0])).name
        self.log = log
        self.folders = folders
        self.disk_before = self.disk_peak = disk_bytes(folders)
        self.memory_peak = 0
        self.begun = (time.monotonic(), 0.0)
        self.ended: tuple[float, float] | None = None
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [str(word) for word in command], stdout=subprocess.PIPE, stderr=errors, text=True
            )
        self.pid = self.process.pid
        self.over = threading.Event()
        threading.Thread(target=self._sample_disk, daemon=True).start()

    def __enter__(self) -> "Meter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop(signal.SIGKILL)

    def _sample_disk(self) -> None:
        while not self.over.wait(DISK_SAMPLE_SECONDS):
            self.disk_peak = max(self.disk_peak, disk_bytes(self.folders))

    def begin(self) -> None:
        self.begun = (time.monotonic(), cpu_seconds(self.pid))

    def end(self) -> None:
        self.ended = (time.monotonic(), cpu_seconds(self.pid))

    def elapsed(self) -> float:
        return time.monotonic() - self.begun[0]

    def exited(self) -> bool:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def wait(self) -> int:
        """Returns the exit status. Popen's own wait would lose the resource usage."""
        if self.process.returncode is None:
            _, status, usage = os.wait4(self.pid, 0)
            self.process.returncode = os.waitstatus_to_exitcode(status)
            self.ended = self.ended or (time.monotonic(), usage.ru_utime + usage.ru_stime)
            self.memory_peak = usage.ru_maxrss * 1024
            self.over.set()
            self.disk_peak = max(self.disk_peak, disk_bytes(self.folders))
        return self.process.returncode

    def stop(self, stop_signal: signal.Signals) -> int:
        if self.process.returncode is None:
            os.kill(self.pid, stop_signal)
        return self.wait()

    def failure(self, what: str) -> BenchError:
        tail = self.log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        return BenchError("\n".join([f"{self.name} {what}; its log ends:", *tail]))

    def succeed(self) -> None:
        if status := self.wait():
            raise self.failure(f"ended with status {status}")

    def run(self) -> Run:
        assert self.ended
        return Run(
            date=now(),
            seconds=self.ended[0] - self.begun[0],
            cpu_seconds=self.ended[1] - self.begun[1],
            memory_bytes=self.memory_peak,
            disk_bytes=self.disk_peak - self.disk_before,
        )
