"""What is measured, and the ratios that follow from it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median

PEERS = ("flink", "streams")
TITLES = {
    "files": "From files",
    "broker": "From the broker",
    "latency": "Produce to visible",
    "large": "Ten times the data, from files",
    "formats": "Each format, from files",
    "http": "HTTP get",
    "rules": "With patch-level rules, from files",
    "iidfinder": "iidfinder",
    "iidfinder-interleaved": "iidfinder, one file in commit order",
    "iidfinder-enriched": "the same, with order totals",
    "iidfinder-rules": "the same, with ten rules",
    "flink": "Flink SQL",
    "streams": "Kafka Streams",
}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class Latency:
    rate: int
    probes: int
    p50_us: int
    p99_us: int
    max_us: int


@dataclass
class Gets:
    idle_per_second: float
    idle_cpu_us: float
    answer_bytes: int
    # While ingesting `rate` messages a second.
    rate: int
    busy_per_second: float
    p50_us: int
    p99_us: int
    max_us: int
    visible_p99_us: int


@dataclass
class Run:
    date: str
    seconds: float
    cpu_seconds: float
    memory_bytes: int
    disk_bytes: int
    finished: bool = True
    # Of a run from files that was stopped at the limit.
    share_read: float | None = None
    broker_cpu_seconds: float | None = None
    latency: Latency | None = None
    gets: Gets | None = None
    # Of a run in the formats stage: its files, and the keys and values in them.
    file_bytes: int = 0
    message_bytes: int = 0
    restart_seconds: list[float] = field(default_factory=list)


@dataclass
class Stage:
    messages: int
    machine: str
    runs: dict[str, list[Run]] = field(default_factory=dict)


Figures = dict[str, Stage]


@dataclass(frozen=True, order=True)
class Ratio:
    times: float
    is_lower_bound: bool
    peer: str


def finished(runs: list[Run]) -> bool:
    return all(run.finished for run in runs)


def rate(stage: Stage, runs: list[Run]) -> float:
    """Messages a second; an upper bound unless every run finished."""
    return stage.messages / median(run.seconds for run in runs)


def ratio_to_faster_peer(stage: Stage) -> Ratio | None:
    """The median over rounds. A peer's last run stands in for the rounds that it sat out."""
    ours = stage.runs.get("iidfinder")
    ratios = []
    for peer in PEERS:
        if ours and (theirs := stage.runs.get(peer)):
            times = median(
                theirs[min(index, len(theirs) - 1)].seconds / run.seconds
                for index, run in enumerate(ours)
            )
            ratios.append(Ratio(times, not finished(theirs), peer))
    return min(ratios, default=None)
