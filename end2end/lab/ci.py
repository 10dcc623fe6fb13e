"""Replays one short case through Go's real pool, and drills two libraries' generated config."""

import argparse

from lab.drills import proof
from lab.replay import command

# Holds, dials and waits of hundreds of milliseconds dwarf a busy machine's delays. The pool is
# overloaded and its connections expire, so all four figures are well away from 0.
SCENARIO = (
    "library=go&rps=150&latency_p50=250ms&latency_p99=400ms&connect_time=100ms"
    "&max_open=24&max_idle=24&max_lifetime=4s&acquire_timeout=500ms"
)
SECONDS = 30
# A query timeout of today's stays in the advice, and this one ends the blackhole soon.
SHORT_DRILLS = "query_timeout=5s"


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser("run ci", description=__doc__).parse_args(arguments)
    result, _ = command.compare(command.replayable(SCENARIO), SECONDS)
    command.show(result)
    drills = proof.cases(["hikari", "psycopg"], ["postgres"], SHORT_DRILLS)
    results = [result.agrees, *proof.run(drills, jobs=len(drills))]
    print(f"lab: {results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1
