"""One scenario for one library, and the checks that every loader shares."""

import json
import os
import re
import signal
import time
import urllib.request
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lab.config.project import Project
from lab.config.servers import Server
from lab.harness import LabError, processes
from lab.harness.pooltune import Json
from lab.harness.processes import HOST, Command

# Where a library cannot turn a timer off, the config gives it at least this.
AS_GOOD_AS_OFF_S = 86_400
# How long the request that is in flight at SIGTERM runs before it needs a connection.
SLOW_REQUEST_S = 1.5


@dataclass(frozen=True)
class Case(Project):
    server: Server
    spring_app: Path | None
    report: Callable[[str, str], None]

    def load(
        self,
        form: str,
        command: Command,
        env: Mapping[str, str] | None = None,
        lacks: tuple[str, ...] = (),
    ) -> None:
        """Runs a probe, which makes a query and then prints its settings and metrics as JSON."""
        processes.wait_until(lambda: self.server.connections() == 0, "the last probe to go")
        env = {**self.server.environment, **(env or {})}
        read_end, write_end = os.pipe()
        with (
            os.fdopen(read_end, "rb") as output,
            os.fdopen(write_end, "wb") as pipe,
            processes.background(command, cwd=self.directory, env=env, stdout=pipe) as probe,
        ):
            pipe.close()
            line = output.readline()
            if not line:
                raise LabError(f"{form} did not load")
            # As Lambda would, so that nothing closes in the background.
            probe.send_signal(signal.SIGSTOP)
            if self.releases:
                processes.wait_until(lambda: self.server.connections() == 0, "the release", 3)
                self.report(form, "no connection is left after a request")
                return
            if self.server.connections() == 0:
                raise LabError(f"{form} kept no connection")
        reading = json.loads(line)
        metrics = reading.pop("metrics", None)
        self._compare(reading, lacks)
        self.report(form, ", ".join(f"{key} {value:g}" for key, value in reading.items() if value))
        if metrics and self.has("prometheus-rules"):
            self._find_metrics(metrics)

    def _compare(self, reading: Json, lacks: tuple[str, ...]) -> None:
        for key, advised in self.plan["recommended"]["settings"].items():
            found = max(reading.get(key) or 0, 0)
            is_off = not advised and key.endswith("_s") and found >= AS_GOOD_AS_OFF_S
            if key not in lacks and not is_off and found != (advised or 0):
                raise LabError(f"{key} is advised as {advised}, but runs as {reading.get(key)}")

    def _find_metrics(self, scrape: str) -> None:
        monitoring = self.code("prometheus-rules") + self.code("prometheus-queries")
        wanted = set(re.findall(r"(\w+)\{job=", monitoring))
        if missing := wanted - set(re.findall(r"^\w+", scrape, re.MULTILINE)):
            raise LabError(f"the rules read metrics that are not exported: {missing}")
        self.report("metrics", f"all {len(wanted)} that the rules read are exported")

    def drain(self, form: str, command: Command, env: Mapping[str, str] | None = None) -> None:
        """Sends SIGTERM to a server during a request that has yet to make its query."""
        port = processes.free_port()
        env = {**self.server.environment, **(env or {}), "PORT": str(port)}
        with (
            processes.background(
                command, cwd=self.directory, env=env, stop_signal=signal.SIGTERM
            ) as server,
            ThreadPoolExecutor() as client,
        ):
            processes.wait_until(lambda: processes.is_listening(port), f"{form} to listen")
            _get(port, 0)
            answer = client.submit(_get, port, SLOW_REQUEST_S)
            time.sleep(SLOW_REQUEST_S / 2)
            server.terminate()
            answer.result()
            processes.wait_until(lambda: server.poll() is not None, f"{form} to exit", 4)
        self.report(form, "the request in flight at SIGTERM was served, then the server exited")


def _get(port: int, sleep_s: float) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        direct.open(f"http://{HOST}:{port}/{round(sleep_s * 1000)}", timeout=30).close()
    except OSError as error:
        raise LabError(f"a request failed: {error}") from error
