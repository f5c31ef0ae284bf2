"""The results as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import median

from .figures import TITLES, Figures, Run, Stage, finished, rate, ratio_to_faster_peer
from .wire import BASELINE, FORMATS

NOT_MEASURED = "not measured"
NOTES = """\
Times and CPU are medians, with the range of times in brackets; memory (resident) and disk are
peaks. iidfinder's times include its start and exit; the peers' leave both out. Kafka Streams'
disk includes its internal topics. Every finished throughput run gave the expected rows.
"""


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def megabytes(sizes: Iterable[int]) -> str:
    return f"{max(sizes) / 1e6:,.0f} MB"


def spread(values: list[float], unit: str, digits: int = 1) -> str:
    if not values:
        return NOT_MEASURED
    middle = f"{median(values):.{digits}f} {unit}"
    if len(values) == 1:
        return middle
    return f"{middle} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def speed_up(stage: Stage | None) -> str:
    ratio = ratio_to_faster_peer(stage) if stage else None
    if not ratio:
        return NOT_MEASURED
    return f"{'at least ' if ratio.is_lower_bound else ''}{ratio.times:.1f}x {TITLES[ratio.peer]}"


def share_of_plain(stage: Stage | None, contestant: str) -> str:
    runs = stage.runs if stage else {}
    pairs = zip(runs.get("iidfinder-interleaved", []), runs.get(contestant, []), strict=False)
    shares = [100 * plain.seconds / other.seconds for plain, other in pairs]
    return spread(shares, "%", 0)


def summary(figures: Figures) -> str:
    ours = [
        run
        for stage in figures.values()
        for contestant, runs in stage.runs.items()
        if contestant.startswith("iidfinder")
        for run in runs
    ]
    latencies = [run.latency for run in ours if run.latency]
    load = f", at {latencies[0].rate:,} messages/s" if latencies else ""
    memory = megabytes(run.memory_bytes for run in ours) if ours else NOT_MEASURED
    restarts = [seconds for run in ours for seconds in run.restart_seconds]
    return table(
        ("Measure", "iidfinder"),
        (
            ("Throughput from files", speed_up(figures.get("files"))),
            (
                "Throughput from the broker, against the faster peer",
                speed_up(figures.get("broker")),
            ),
            ("Peak memory, over all runs", memory),
            (f"Produce to visible, p99{load}", spread([x.p99_us / 1e3 for x in latencies], "ms")),
            ("Throughput on ten times the data", speed_up(figures.get("large"))),
            ("Restart after a kill to first commit, on that store", spread(restarts, "s", 2)),
            (
                "Share of the plain rate with an enrichment",
                share_of_plain(figures.get("files"), "iidfinder-enriched"),
            ),
            (
                "Share of the plain rate with ten rules",
                share_of_plain(figures.get("rules"), "iidfinder-rules"),
            ),
        ),
    )


def costs(runs: list[Run]) -> dict[str, str]:
    cells = {"CPU": f"{median(run.cpu_seconds for run in runs):.1f} s"}
    if broker := [run.broker_cpu_seconds for run in runs if run.broker_cpu_seconds is not None]:
        cells["Broker's CPU"] = f"{median(broker):.1f} s"
    cells["Memory"] = megabytes(run.memory_bytes for run in runs)
    cells["Disk"] = megabytes(run.disk_bytes for run in runs)
    return cells


def speeds(stage: Stage, runs: list[Run]) -> dict[str, str]:
    if gets := [run.gets for run in runs if run.gets]:
        return {
            "Bytes an answer": f"{gets[0].answer_bytes:,}",
            "Idle": spread([x.idle_per_second for x in gets], "gets/s", 0),
            "CPU a get": spread([x.idle_cpu_us for x in gets], "µs", 0),
            f"At {gets[0].rate:,} messages/s": spread(
                [x.busy_per_second for x in gets], "gets/s", 0
            ),
            "p50": spread([x.p50_us / 1e3 for x in gets], "ms", 2),
            "p99": spread([x.p99_us / 1e3 for x in gets], "ms"),
            "Worst": f"{max(x.max_us for x in gets) / 1e3:.1f} ms",
            "Produce to visible, p99": spread([x.visible_p99_us / 1e3 for x in gets], "ms"),
        }
    if latencies := [run.latency for run in runs if run.latency]:
        return {
            "Probes": f"{sum(x.probes for x in latencies):,}",
            "p50": spread([x.p50_us / 1e3 for x in latencies], "ms"),
            "p99": spread([x.p99_us / 1e3 for x in latencies], "ms"),
            "Worst": f"{max(x.max_us for x in latencies) / 1e3:.1f} ms",
        }
    speed = f"{rate(stage, runs):,.0f}"
    if finished(runs):
        return {"Messages/s": speed, "Time": spread([run.seconds for run in runs], "s")}
    last = runs[-1]
    read = "" if last.share_read is None else f", {last.share_read:.0%} of the bytes read"
    return {"Messages/s": f"at most {speed}", "Time": f"not finished in {last.seconds:.0f} s{read}"}


def format_speeds(stage: Stage, contestant: str) -> dict[str, str]:
    runs, baseline = stage.runs[contestant], stage.runs[f"iidfinder-{BASELINE}"]
    speed, share = rate(stage, runs), rate(stage, runs) / rate(stage, baseline)
    size = runs[0].message_bytes / stage.messages
    baseline_size = baseline[0].message_bytes / stage.messages
    return {
        "Format": FORMATS[contestant.removeprefix("iidfinder-")].title,
        "Bytes a message": f"{size:,.0f}",
        "Messages/s": f"{speed:,.0f}",
        "MB/s": f"{speed * size / 1e6:,.0f}",
        "Of Debezium's messages/s": f"{share:.0%}",
        "Of its message bytes/s": f"{share * size / baseline_size:.0%}",
        "Of its file bytes/s": f"{share * runs[0].file_bytes / baseline[0].file_bytes:.0%}",
        "CPU": costs(runs)["CPU"],
    }


def details(name: str, stage: Stage) -> str:
    rows = [
        format_speeds(stage, contestant)
        if name == "formats"
        else {"Contestant": TITLES[contestant], "Runs": str(len(runs))}
        | speeds(stage, runs)
        | costs(runs)
        for contestant, runs in stage.runs.items()
    ]
    heading = f"### {TITLES[name]}\n\n{stage.messages:,} messages; {stage.machine}.\n\n"
    return heading + table(list(rows[0]), (list(row.values()) for row in rows))


def markdown(figures: Figures) -> str:
    stages = [details(name, figures[name]) for name in TITLES if name in figures]
    return "\n".join([summary(figures), *stages, NOTES])
