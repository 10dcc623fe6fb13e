"""The lab's command line. Each command is a module with `main(arguments) -> exit code`."""

import importlib
import signal
import sys

from lab.harness import LabError

COMMANDS = {
    "replay": (
        "lab.replay.command",
        "replay a scenario through its real pool, beside its forecast",
    ),
    "measure": ("lab.experiments.command", "measure real software again, and store the results"),
    "report": ("lab.report.command", "rebuild the tables and the chart of the manual"),
    "samples": ("lab.samples.command", "make a real pool misbehave, and check its diagnosis"),
    "gate": ("lab.gate.command", "check the gate on the real output of Helm and Kustomize"),
    "probe": ("lab.probe.command", "check the probe against real databases under a known load"),
    "drill": ("lab.drills.command", "put the generated config through faults of a real database"),
    "ci": ("lab.ci", "replay one short case, and run short drills"),
    "config": ("lab.config.command", "load the generated config into the real libraries"),
    "lint": ("lab.lint", "lint and type-check the lab's code in every language"),
}


def usage() -> str:
    lines = [f"  {name:<9} {summary}" for name, (_, summary) in COMMANDS.items()]
    return "\n".join(["usage: end2end/lab/run COMMAND [--help]", "", *lines])


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["--help"], ["-h"]):
        print(usage())
        return 0
    if not arguments or arguments[0] not in COMMANDS:
        print(usage(), file=sys.stderr)
        return 2
    # Unwinding stops the servers and drivers that were started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(importlib.import_module(COMMANDS[arguments[0]][0]).main(arguments[1:]))
    except LabError as error:
        print(f"lab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


sys.exit(main(sys.argv[1:]))
