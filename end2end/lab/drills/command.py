"""Checks that each library's generated config rides out a stall and recovers from a blackhole."""

import argparse

from lab.drills import proof, services


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run drill", description=__doc__)
    parser.add_argument("--library", action="append", choices=services.BY_LIBRARY)
    parser.add_argument("--engine", action="append", choices=services.BOTH)
    parser.add_argument("--scenario", default="", help="more keys, such as 'proxy=pgbouncer'")
    parser.add_argument("--jobs", type=int, default=6, help="drills to run at once")
    given = parser.parse_args(arguments)
    if given.jobs < 1:
        parser.error("--jobs must be at least 1")
    libraries, engines = given.library or services.BY_LIBRARY, given.engine or services.BOTH
    chosen = proof.cases(libraries, engines, given.scenario)
    if not chosen:
        parser.error("none of those libraries runs on that engine")
    results = proof.run(chosen, given.jobs)
    print(f"lab: {results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1
