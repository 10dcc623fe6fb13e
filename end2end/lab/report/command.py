"""Rebuilds the tables and the chart of the manual, without measuring anything."""

import argparse
import re

from lab.harness import REPOSITORY
from lab.report import chart, deployments, drills, waits

PAGE = REPOSITORY / "docs" / "validation.md"
MEASUREMENTS = PAGE.with_name("measurements.md")
GENERATED = re.compile(r"(<!-- report: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

SECTIONS = {
    "scores": waits.scores,
    "reference": lambda: waits.comparisons(waits.reference_cases()),
    "pools": lambda: waits.comparisons(waits.lab_cases()),
    "advice": waits.advice,
    "spike": waits.spike,
    "proxy": waits.proxy,
    "database": deployments.database,
    "shutdown": deployments.shutdown,
    "rollout": deployments.rollout,
    "drills": drills.comparisons,
    "lambda": deployments.frozen,
}


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser("run report", description=__doc__).parse_args(arguments)
    for page in (PAGE, MEASUREMENTS):
        text = GENERATED.sub(
            lambda block: f"{block[1]}{SECTIONS[block[2]]()}\n{block[3]}", page.read_text()
        )
        page.write_text(text)
    chart.draw(waits.reference_cases() + waits.lab_cases(), PAGE.with_suffix(".svg"))
    print(waits.scores())
    return 0
