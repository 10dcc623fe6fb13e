"""A directory in which a plan's snippets are pasted beside code that uses them."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lab.harness import BUILDS, pooltune, processes
from lab.harness.pooltune import Json
from lab.harness.processes import Command
from lab.harness.scenario import Scenario

PROBES = Path(__file__).parent / "probes"
WORK = BUILDS / "config"


@dataclass(frozen=True)
class Project:
    name: str
    library: str
    query: str

    @cached_property
    def directory(self) -> Path:
        """Empty at first. Node finds its packages in a directory above."""
        directory = WORK / "projects" / self.name
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        return directory

    @property
    def plan(self) -> Json:
        return pooltune.plan(self.query)

    @property
    def is_on_mysql(self) -> bool:
        return Scenario.parse(self.query).text("engine", "postgres") == "mysql"

    @property
    def releases(self) -> bool:
        advice = self.plan["lambda"]
        return bool(advice and advice["strategy"] == "release-each-request")

    def has(self, snippet_id: str) -> bool:
        return any(snippet["id"] == snippet_id for snippet in self.plan["snippets"])

    def code(self, snippet_id: str) -> str:
        return pooltune.snippet(self.query, snippet_id)

    def write(self, name: str, text: str) -> Path:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def write_probe(self, name: str, probe: str | Path, **more: str) -> Path:
        """Each `@id@` in the probe becomes that snippet, or nothing if the plan has none."""

        def fill(blank: re.Match[str]) -> str:
            snippet_id = blank[1]
            return more.get(snippet_id, self.code(snippet_id) if self.has(snippet_id) else "")

        template = (PROBES / f"{probe}.tmpl").read_text()
        return self.write(name, re.sub(r"@([a-z0-9-]+)@", fill, template))

    def run(self, command: Command, env: Mapping[str, str] | None = None) -> str:
        return processes.run(command, cwd=self.directory, env=env)
