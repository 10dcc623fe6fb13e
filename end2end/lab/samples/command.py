"""Makes a real Go pool leak, churn and queue, and checks what `pooltune diagnose` makes of it."""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lab.harness import REPOSITORY, builds, pooltune, postgres, processes, tools
from lab.harness.pooltune import Json

SOURCE = Path(__file__).parent / "misbehave"
FIXTURES = REPOSITORY / "readers" / "tests" / "readers" / "real"


@dataclass(frozen=True)
class Case:
    name: str
    flags: str
    # The one warning or error that the statistics must get, if any.
    code: str | None
    # Whether to add the output of the query that the diagnosis asks for.
    asks_database: bool = False


CASES = [
    Case("healthy", "-rate 100", None),
    Case("queue", "-max-open 5 -rate 85 -hold 50ms", "pool-too-small", asks_database=True),
    Case("overload", "-max-open 4 -rate 120 -hold 50ms -deadline 300ms", "pool-too-small"),
    Case("slow-queries", "-max-open 10 -rate 18 -hold 500ms -every 4s", "long-holds"),
    Case("churn", "-max-open 40 -max-idle 2 -rate 150 -hold 30ms", "idle-churn"),
    Case("short-lifetime", "-rate 100 -lifetime 2s", "idle-churn"),
    Case("leaking-rows", "-max-open 40 -max-idle 40 -rate 50 -leak rows", "possible-leak"),
    Case("leaked-rows", "-rate 50 -leak rows -leak-rate 20", "possible-leak", asks_database=True),
    Case(
        "leaked-transactions",
        "-rate 50 -deadline 300ms -leak transaction -leak-rate 20",
        "possible-leak",
        asks_database=True,
    ),
    Case("leaking-to-timeouts", "-rate 50 -deadline 2s -leak transaction", "possible-leak"),
]


def record(case: Case) -> tuple[str, Json]:
    """The paste that a user would have, and the load that the pool really served."""
    with postgres.start() as database, processes.server_directory() as directory:
        log, truth = directory / "log", directory / "truth"
        command: list[str | Path] = [builds.go_program(SOURCE), "-url", database.url]
        command += case.flags.split()
        with (
            log.open("wb") as stdout,
            truth.open("wb") as stderr,
            processes.background(command, stdout=stdout, stderr=stderr, urgent=True),
        ):
            processes.wait_until(lambda: truth.read_text().endswith("\n"), case.name, seconds=120)
            paste = log.read_text()
            if case.asks_database:
                paste += ask_database(database, paste)
        return paste, json.loads(truth.read_text())


def ask_database(database: postgres.Postgres, paste: str) -> str:
    commands = [step["command"] or "" for step in diagnose(paste)["next"]]
    query = next(command for command in commands if "pg_stat_activity" in command)
    return processes.run([tools.postgres_programs() / "psql", "-X", database.url, "-c", query])


def diagnose(paste: str) -> Json:
    return pooltune.call("diagnose", "-", stdin=paste)


def check(case: Case, paste: str, truth: Json) -> bool:
    diagnosis = diagnose(paste)
    codes = {found["code"] for found in diagnosis["findings"] if found["severity"] != "note"}
    is_right = codes == ({case.code} if case.code else set())
    print(f"{'ok' if is_right else 'WRONG':<6}{case.name:<21}{diagnosis['headline']}")
    for fill in diagnosis["fill"]:
        if fill["key"] in ("rps", "latency_p50"):
            print(f"{'':<27}{fill['key']}={fill['value']} ({fill['source'][:22]}…), of {truth}")
    return is_right


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run samples", description=__doc__)
    parser.add_argument("--only", choices=[case.name for case in CASES], action="append")
    parser.add_argument("--save", action="store_true", help="store the pastes as test fixtures")
    options = parser.parse_args(arguments)
    cases = [case for case in CASES if not options.only or case.name in options.only]
    builds.go_program(SOURCE)
    with ThreadPoolExecutor(max_workers=3) as workers:
        recorded = list(zip(cases, workers.map(record, cases), strict=True))
    if options.save:
        for case, (paste, truth) in recorded:
            (FIXTURES / f"{case.name}.log").write_text(paste)
            (FIXTURES / f"{case.name}.json").write_text(json.dumps(truth) + "\n")
    results = [check(case, paste, truth) for case, (paste, truth) in recorded]
    return 0 if all(results) else 1
