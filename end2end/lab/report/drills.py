"""The measured drills beside their forecasts."""

from lab.harness import pooltune, store
from lab.harness.pooltune import Json
from lab.report.markdown import number, table


def comparisons() -> str:
    columns = ["Case", "Failed requests", "Recovery, s", "Timers late at p99, ms"]
    return table(columns, map(_row, store.load("drills")))


def _row(record: Json) -> list[str]:
    drills = pooltune.plan(record["scenario"])["drills"]
    forecast = next(drill["current"] for drill in drills if drill["id"] == record["drill"])
    return [
        f"`{record['name']}`",
        f"{_range(record['failed'])} / {number(forecast['failed_requests'])}",
        f"{_range(record['recovery_s'])} / {_range([forecast['recovery_s']])}",
        number(record["timer_late_p99_ms"]),
    ]


def _range(runs: list[float | None]) -> str:
    ordered = [*sorted(run for run in runs if run is not None), *([None] if None in runs else [])]
    ends = ["never" if run is None else number(run) for run in (ordered[0], ordered[-1])]
    return "–".join(dict.fromkeys(ends))
