"""Runs the probe on real databases under a known load, and fails if it is 15% out."""

import argparse
import getpass
import math
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pymysql

from lab.harness import pooltune, postgres, processes, tools
from lab.harness.processes import HOST
from lab.probe import load

TOLERANCE = 0.15
LIMIT = 123
# A mean hold is filled as the median of a lognormal whose p99 is five times as much.
MEAN_OVER_MEDIAN = math.exp((math.log(5) / 2.3263) ** 2 / 2)

# A paste, the true rate and mean hold while it was taken, and the others' connections.
Sample = tuple[str, tuple[float, float], int]


def sampled(connect: load.Connect, sleep: str, take: Callable[[], str]) -> Sample:
    with load.running(connect, sleep) as running:
        start = time.monotonic()
        paste = take()
        return paste, running.between(start, time.monotonic()), load.OTHER_CLIENTS


def probe(engine: str, seconds: int) -> str:
    return processes.run([pooltune.binary(), "probe", engine, "--seconds", str(seconds)])


@contextmanager
def postgres_with_users() -> Iterator[tuple[postgres.Postgres, load.Connect]]:
    with postgres.start(max_connections=LIMIT) as database:

        def connect(user: str) -> postgres.Connection:
            return psycopg.connect(
                host=HOST, port=database.port, user=user, dbname=user, autocommit=True
            )

        with database.connect() as admin:
            for user in ["app", "other"]:
                admin.execute(f"CREATE USER {user}")
                admin.execute(f"CREATE DATABASE {user} OWNER {user}")
            admin.execute("CREATE USER observer")
        with connect("app") as owner:
            owner.execute("CREATE TABLE item AS SELECT 1 AS id")
        yield database, connect


def on_postgres(seconds: int) -> Sample:
    """As a user with no privileges."""
    with postgres_with_users() as (database, connect):
        url = f"postgres://observer@{HOST}:{database.port}/app"
        psql: processes.Command = [tools.postgres_programs() / "psql", "-X", url]
        sql = probe("postgres", seconds)
        return sampled(connect, "pg_sleep", lambda: processes.run(psql, stdin=sql))


def on_exporter(seconds: int) -> Sample:
    exporter = tools.program("prometheus-postgres-exporter", "prometheus-postgres-exporter")
    port = processes.free_port()

    def scrape() -> str:
        with urllib.request.urlopen(f"http://{HOST}:{port}/metrics") as reply:
            return f"{time.ctime()}\n{reply.read().decode()}"

    def take() -> str:
        first = scrape()
        time.sleep(seconds)
        return first + scrape()

    with postgres_with_users() as (database, connect):
        command: processes.Command = [
            exporter,
            f"--web.listen-address={HOST}:{port}",
            "--log.level=error",
        ]
        with processes.background(command, env={"DATA_SOURCE_NAME": database.url}):
            processes.wait_until(lambda: processes.is_listening(port), "the exporter to start")
            paste, truth, others = sampled(connect, "pg_sleep", take)
            # The exporter's own connections are others' too.
            with database.connect() as admin:
                own = "usename = 'postgres' AND datname IS NOT NULL AND pid <> pg_backend_pid()"
                rows = admin.execute(f"SELECT pid FROM pg_stat_activity WHERE {own}").fetchall()
            return paste, truth, others + len(rows)


def on_mysql_family(
    server: Path, client: Path, install: processes.Command, options: list[str], seconds: int
) -> Sample:
    port = processes.free_port()
    with processes.server_directory() as directory:
        common = ["--no-defaults", f"--datadir={directory}/data", f"--user={getpass.getuser()}"]
        processes.run([install[0], *common, *install[1:]])
        own = [f"--socket={directory}/socket", f"--bind-address={HOST}", f"--port={port}"]
        own += [f"--max-connections={LIMIT}", f"--log-error={directory}/log", *options]

        def ask(sql: str) -> str:
            login = ["--no-defaults", f"--socket={directory}/socket", "--user=root", "--table"]
            return processes.run([client, *login], stdin=sql)

        def connect(user: str) -> object:
            return pymysql.connect(host=HOST, port=port, user=user, database="app", autocommit=True)

        with processes.background([server, *common, *own]):
            processes.wait_until((directory / "socket").exists, "the server to start")
            ask("CREATE DATABASE app; CREATE TABLE app.item AS SELECT 1 AS id;")
            for user in ["app", "other"]:
                ask(f"CREATE USER {user}@'{HOST}'; GRANT SELECT ON app.* TO {user}@'{HOST}';")
            sql = probe("mysql", seconds)
            return sampled(connect, "SLEEP", lambda: ask(sql))


def on_mariadb(seconds: int) -> Sample:
    """MariaDB times transactions only if it is told to."""
    server = tools.program("mariadbd", "mariadb-server-core")
    client = tools.program("mariadb", "mariadb-client-core")
    installer = tools.program("mariadb-install-db", "mariadb-server-core")
    install: processes.Command = [
        installer,
        "--auth-root-authentication-method=normal",
        "--skip-test-db",
    ]
    options = [
        "--skip-name-resolve",
        "--performance-schema=ON",
        "--performance-schema-instrument=transaction=ON",
    ]
    options.append("--performance-schema-consumer-events-transactions-current=ON")
    return on_mysql_family(server, client, install, options, seconds)


def on_mysql(seconds: int) -> Sample:
    programs = tools.conda("mysql", "mysql-server", "mysql-client")
    server = programs / "mysqld"
    options = ["--skip-name-resolve", "--mysqlx=OFF"]
    return on_mysql_family(
        server, programs / "mysql", [server, "--initialize-insecure"], options, seconds
    )


CASES = {"postgres": on_postgres, "exporter": on_exporter, "mariadb": on_mariadb, "mysql": on_mysql}


def seconds_of(text: str) -> float:
    return float(text.removesuffix("ms")) / 1000 if text.endswith("ms") else math.nan


def check(name: str, seconds: int) -> bool:
    paste, (rate, hold), others = CASES[name](seconds)
    fills = {fill["key"]: fill["value"] for fill in pooltune.call("diagnose", stdin=paste)["fill"]}
    found_rate = float(fills.get("rps", "nan"))
    found_hold = seconds_of(fills.get("latency_p50", "")) * MEAN_OVER_MEDIAN
    counts = [fills.get(key) for key in ["max_connections", "other_connections"]]
    is_close = all(abs(ratio - 1) <= TOLERANCE for ratio in [found_rate / rate, found_hold / hold])
    print(
        f"{name}: {found_rate:.0f} a second for a true {rate:.0f}, "
        f"{found_hold * 1000:.1f} ms for a true {hold * 1000:.1f}; limit and others {counts}"
    )
    return is_close and counts == [str(LIMIT), str(others)]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run probe", description=__doc__)
    parser.add_argument("--only", choices=list(CASES))
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args(arguments)
    results = [check(name, options.seconds) for name in CASES if options.only in (None, name)]
    print(f"lab: {sum(results)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1
