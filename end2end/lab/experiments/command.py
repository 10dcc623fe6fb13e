"""Measures real software again, and stores the results in end2end/lab/measurements."""

import argparse

from lab.drills import cases as drills
from lab.experiments import advice, batch, database, frozen, pools, proxy, rollout, shutdown, spike

EXPERIMENTS = {
    "pools": pools.measure,
    "spike": spike.measure,
    "advice": advice.measure,
    "database": database.measure,
    "shutdown": shutdown.measure,
    "rollout": rollout.measure,
    "lambda": frozen.measure,
    "proxy": proxy.measure,
    "drills": drills.measure,
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run measure", description=__doc__)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("cases", nargs="*", help="names or patterns like 'sqlx-*'; default all")
    parser.add_argument("--jobs", type=int, default=6, help="pools to replay at once")
    given = parser.parse_args(arguments)
    if given.jobs < 1:
        parser.error("--jobs must be at least 1")
    return 0 if EXPERIMENTS[given.experiment](batch.Options(given.cases, given.jobs)) else 1
