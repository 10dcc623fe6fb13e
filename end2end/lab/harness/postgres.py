"""A throwaway PostgreSQL on a free loopback port."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from lab.harness import processes, tools
from lab.harness.processes import HOST

Connection = psycopg.Connection


@dataclass(frozen=True)
class Postgres:
    """The user and the database are both `postgres`. Any password is accepted."""

    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"postgres://postgres@{HOST}:{self.port}/postgres?sslmode=disable"

    def connect(self) -> Connection:
        return psycopg.connect(self.url, autocommit=True, application_name="lab")

    def is_ready(self) -> bool:
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def cpu_seconds(self) -> float:
        """The CPU time of all backends that have exited."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().split()
        return (int(fields[15]) + int(fields[16])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Cluster:
    """A server's files and port, which outlast a restart."""

    directory: Path
    port: int

    @contextmanager
    def running(
        self, settings: Mapping[str, object], *, urgent: bool = False, cpus: str | None = None
    ) -> Iterator[Postgres]:
        """On `cpus` as taskset spells them, if given."""
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "jit": "off",
            "log_min_messages": "panic",
            **settings,
        }
        command: list[str | Path] = ["taskset", "-c", cpus] if cpus else []
        command += [tools.postgres_programs() / "postgres", "-D", self.directory]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with processes.background(
            command, cwd=self.directory, unprivileged=True, urgent=urgent, stop_signal=signal.SIGINT
        ) as server:
            database = Postgres(self.port, server.pid)
            processes.wait_until(database.is_ready, "PostgreSQL to start")
            if urgent:
                threading.Thread(target=_prioritise_backends, args=[server], daemon=True).start()
            yield database


@contextmanager
def cluster() -> Iterator[Cluster]:
    with processes.server_directory() as directory:
        initdb: list[str | Path] = [tools.postgres_programs() / "initdb", "-D", directory / "data"]
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        processes.run([*initdb, *options], cwd=directory, unprivileged=True)
        yield Cluster(directory / "data", processes.free_port())


@contextmanager
def start(
    *, max_connections: int = 500, urgent: bool = False, cpus: str | None = None
) -> Iterator[Postgres]:
    """Runs a new server for the length of the block."""
    settings = {"max_connections": max_connections}
    with cluster() as files, files.running(settings, urgent=urgent, cpus=cpus) as database:
        yield database


def _prioritise_backends(server: processes.Process) -> None:
    """Each backend starts a session of its own, which loses the server's priority."""
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children")
    seen: set[str] = set()
    while True:
        time.sleep(0.1)
        try:
            backends = set(children.read_text().split())
        except OSError:
            return
        for backend in backends - seen:
            processes.prioritise(int(backend))
        seen = backends


def clients(monitor: Connection) -> int:
    """The connections in pg_stat_activity, other than the lab's own."""
    others = "backend_type = 'client backend' AND application_name <> 'lab'"
    return len(monitor.execute(f"SELECT pid FROM pg_stat_activity WHERE {others}").fetchall())
