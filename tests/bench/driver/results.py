"""The folder of results, which is rewritten after every run so that a stop loses none."""

import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .figures import Figures, Gets, Latency, Run, Stage
from .plot import svg
from .report import markdown


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else os.uname().machine}, {memory / 1e9:.0f} GB"


def read_run(fields: dict[str, Any]) -> Run:
    latency, gets = fields.pop("latency"), fields.pop("gets", None)
    return Run(**fields, latency=latency and Latency(**latency), gets=gets and Gets(**gets))


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.figures: Figures = {}
        if (folder / "results.json").exists():
            for name, stage in json.loads((folder / "results.json").read_text()).items():
                runs = {who: [read_run(run) for run in its] for who, its in stage["runs"].items()}
                self.figures[name] = Stage(stage["messages"], stage["machine"], runs)

    def record(self, name: str, messages: int, contestant: str, runs: list[Run]) -> None:
        stage = self.figures.get(name)
        if not stage or (stage.messages, stage.machine) != (messages, machine()):
            stage = self.figures[name] = Stage(messages, machine())
        stage.runs[contestant] = runs

        plain = {name: asdict(stage) for name, stage in self.figures.items()}
        self._write("results.json", json.dumps(plain, indent=2) + "\n")
        self._write("results.md", markdown(self.figures))
        self._write("results.svg", svg(self.figures))

    def _write(self, name: str, text: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{name}.partial"
        partial.write_text(text)
        partial.replace(self.folder / name)
