"""Runs the generated Gin program as Lambda would: a request at a time, and frozen in between."""

import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from lab.experiments import batch, service
from lab.harness import LabError, postgres
from lab.harness.pooltune import Json
from lab.harness.scenario import Scenario
from lab.replay import pool, schedule
from lab.replay.summary import rounded

QUIET_SECONDS = 5
SHUTDOWN_ALLOWANCE = 0.3
IDLE_CONNECTIONS = {"never-close": 1, "close-on-sigterm": 1, "release-each-request": 0}

BASE = Scenario.parse("library=go&platform=lambda&shape=spike&max_connections=500")
WORKLOADS = {
    "hundred": "rps=5&burst_factor=20&burst_length=30s&request_time=1s&queries=1"
    "&latency_p50=50ms&latency_p99=50ms&connect_time=40ms&concurrency=170",
    "three-queries": "rps=4&burst_factor=8&burst_length=30s&request_time=600ms&queries=3"
    "&latency_p50=60ms&latency_p99=60ms&connect_time=50ms&concurrency=60",
}


class Environments:
    """Started in advance, but without a connection until their first request."""

    def __init__(self, servers: list[service.Server], request: service.Request) -> None:
        self.frozen, self.request = servers.copy(), request
        self.used: set[service.Server] = set()
        for server in servers:
            server.process.send_signal(signal.SIGSTOP)

    def invoke(self) -> float:
        """Thaws the environment that was used last, and returns the request's length."""
        server = self.frozen.pop()
        self.used.add(server)
        server.process.send_signal(signal.SIGCONT)
        began = time.monotonic()
        if not server.request(self.request):
            raise LabError("an invocation failed")
        length = time.monotonic() - began
        server.process.send_signal(signal.SIGSTOP)
        self.frozen.append(server)
        return length

    def shut_down(self) -> None:
        for server in self.used:
            server.process.terminate()
            server.process.send_signal(signal.SIGCONT)
        time.sleep(SHUTDOWN_ALLOWANCE)


def measure(options: batch.Options) -> bool:
    cases = {
        f"{name}-{strategy}": (name, strategy)
        for name in WORKLOADS
        for strategy in IDLE_CONNECTIONS
    }
    kept = [batch.keep("lambda", spike(*case)) for case in options.choose(cases).values()]
    return all(kept)


def spike(workload: str, strategy: str) -> Json:
    scenario = BASE.with_query(WORKLOADS[workload])
    edits = {
        r"SetMaxIdleConns\(\d+\)": f"SetMaxIdleConns({IDLE_CONNECTIONS[strategy]})",
        r"stdlib\.OpenDB\(\*config\)": "openPadded(stdlib.GetConnector(*config))",
    }
    with ExitStack() as stack:
        program = stack.enter_context(service.compiled(scenario, "go-lambda", edits))
        database = stack.enter_context(postgres.start(urgent=True))
        servers = [
            stack.enter_context(service.serving(program, scenario, database))
            for _ in range(round(scenario.number("concurrency")))
        ]
        environments = Environments(servers, service.Request.of(scenario))
        measured = observe(scenario, environments, database, pool.random_for(workload))
        # Without a handler an environment vanishes unannounced, as one that stays frozen does.
        if strategy != "never-close":
            environments.shut_down()
        with database.connect() as monitor:
            measured["connections_after_shutdown"] = postgres.clients(monitor)
    name = f"{workload}-{strategy}"
    return {"name": name, "scenario": str(scenario), "strategy": strategy, "measured": measured}


def observe(
    scenario: Scenario,
    environments: Environments,
    database: postgres.Postgres,
    random: np.random.Generator,
) -> Json:
    quiet = scenario.changed(shape="steady")
    peak = quiet.changed(rps=scenario.number("rps") * scenario.number("burst_factor"))
    length = scenario.seconds("burst_length")
    with database.connect() as monitor, service.watching(database) as counts:
        offer(quiet, QUIET_SECONDS, environments.invoke, random)
        before = sessions(monitor)
        lengths = offer(peak, length, environments.invoke, random)
        dials, peak_ended = sessions(monitor) - before, len(counts)
        offer(quiet, QUIET_SECONDS, environments.invoke, random)
    return {
        "environments": len(environments.used),
        "peak_connections": max(counts),
        "lingering_connections": min(counts[peak_ended:]),
        "dials_per_s": rounded(dials / length),
        "added_latency_ms": rounded((np.mean(lengths) - scenario.seconds("request_time")) * 1e3),
    }


def offer(
    scenario: Scenario, seconds: float, invoke: Callable[[], float], random: np.random.Generator
) -> list[float]:
    start, invocations = time.monotonic(), []
    with ThreadPoolExecutor(round(scenario.number("concurrency"))) as callers:
        for arrival in schedule.draw_requests(scenario, seconds, random):
            service.sleep_until(start + arrival)
            invocations.append(callers.submit(invoke))
    return [invocation.result() for invocation in invocations]


def sessions(monitor: postgres.Connection) -> int:
    rows = monitor.execute("SELECT sessions FROM pg_stat_database").fetchall()
    return sum(row[0] for row in rows)
