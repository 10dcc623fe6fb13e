"""Replays several Go pools through a real PgBouncer, started from the generated file."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from lab.experiments import batch, service
from lab.harness import builds, pooltune, postgres, processes, tools
from lab.harness.pooltune import Json
from lab.harness.scenario import Scenario
from lab.replay import pool, schedule, summary, trace

SECONDS = 1200
DRIVERS_START_WITHIN = 5

BASE = Scenario.parse(
    "library=go&proxy=pgbouncer&proxy_mode=transaction&replicas=4&rps=140"
    "&latency_p50=50ms&latency_p99=200ms&connect_time=20ms"
)
TIMERS = "max_idle_time=0&max_lifetime=0&acquire_timeout=30s"
# What a case leaves out is as recommended.
CASES = {
    "recommended": "",
    "no-headroom": "headroom=1&wait_target=100ms",
    "small-proxy": f"proxy_pool=10&max_open=30&max_idle=30&{TIMERS}",
    "both-queues": f"proxy_pool=10&max_open=4&max_idle=4&{TIMERS}",
    "bursts": "rps=40&shape=bursts&burst_factor=5&burst_length=2s&burst_every=10s"
    f"&proxy_pool=12&max_open=30&max_idle=30&{TIMERS}",
}


def measure(options: batch.Options) -> bool:
    cases = options.choose(CASES)
    builds.driver("go")
    with postgres.start(urgent=True) as database:
        return batch.together(
            lambda name: batch.keep("proxy", replay(name, database)), cases, options.jobs
        )


def replay(name: str, database: postgres.Postgres) -> Json:
    asked = BASE.with_query(CASES[name])
    scenario = as_recommended(asked)
    random = pool.random_for(name)
    schedules = [schedule.draw(scenario, SECONDS, random) for _ in range(scenario.pools)]
    with pgbouncer(asked, database.port) as port, ThreadPoolExecutor(scenario.pools) as drivers:
        env = {"WORK": "transaction", "START_AT": str(time.time() + DRIVERS_START_WITHIN)}
        traces = drivers.map(lambda borrows: trace.record(scenario, borrows, port, env), schedules)
        seen = trace.Trace.joined(list(traces))
    blocks = summary.Blocks.of(scenario, SECONDS)
    return {
        "name": name,
        "scenario": str(scenario),
        "seconds": SECONDS,
        **summary.punctuality(seen, seen.released - seen.answered),
        **summary.waits(seen, seen.got - seen.asked, blocks),
        "in_proxy": summary.waits(seen, seen.answered - seen.got, blocks)["measured"],
    }


def as_recommended(asked: Scenario) -> Scenario:
    plan = pooltune.plan(str(asked))
    pool_size = plan["proxy"]["recommended"]["settings"]["pool_size"]
    recommended = asked.with_settings(plan["recommended"]["settings"]).changed(proxy_pool=pool_size)
    return recommended.changed(**asked.values)


@contextmanager
def pgbouncer(asked: Scenario, database_port: int) -> Iterator[int]:
    """Only the addresses change in the file, and the sizes where the case sets its own."""
    port = processes.free_port()
    edits = {
        "port=5432": f"port={database_port}",
        "^listen_port = .*": f"listen_port = {port}\nunix_socket_dir =",
        "^auth_file = .*": "auth_file = users.txt",
    }
    if "proxy_pool" in asked.values:
        clients = round(asked.number("max_open")) * asked.pools
        edits["^default_pool_size = .*"] = f"default_pool_size = {asked.text('proxy_pool')}"
        edits["^max_client_conn = .*"] = f"max_client_conn = {clients}"
    config = service.edited(pooltune.snippet(str(asked), "pgbouncer-ini"), edits)
    command = [str(tools.program("pgbouncer", "pgbouncer")), "--quiet", "pgbouncer.ini"]
    with processes.server_directory() as directory:
        (directory / "pgbouncer.ini").write_text(config)
        (directory / "users.txt").write_text('"postgres" "postgres"\n')
        with processes.background(command, cwd=directory, unprivileged=True, urgent=True):
            processes.wait_until(lambda: processes.is_listening(port), "PgBouncer to listen")
            yield port
