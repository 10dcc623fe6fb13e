"""Finds the tools that the lab needs, and installs those that are missing."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from lab.harness import CACHE, LabError
from lab.harness.processes import run

# Go's libraries come from Debian, which installs them in the GOPATH layout.
GO_ENV = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0"}


def debian(*packages: str) -> None:
    """Installs those of the Debian packages that are not there yet."""
    if not shutil.which("apt-get"):
        raise LabError(f"the lab runs on Debian or Ubuntu, and needs {', '.join(packages)}")
    missing = [package for package in packages if not _is_installed(package)]
    if not missing:
        return
    print(f"installing {', '.join(missing)}", file=sys.stderr)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-y"]
    run([*apt, "update"])
    run([*apt, "install", "--no-install-recommends", *missing])


def _is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True).stdout == "installed"


def program(name: str, debian_package: str) -> Path:
    """A program on the path, installed from Debian if it is not."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    if not shutil.which(name, path=path):
        debian(debian_package)
    found = shutil.which(name, path=path)
    if not found:
        raise LabError(f"{debian_package} is installed, but {name} is not on the path")
    return Path(found)


def conda(name: str, *specifications: str) -> Path:
    """The `bin` directory of a cached conda-forge environment."""
    prefix = CACHE / name
    if not (prefix / "bin").is_dir():
        if not shutil.which("micromamba"):
            raise LabError(f"installing {' '.join(specifications)} needs micromamba on the path")
        run(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", *specifications])
    return prefix / "bin"


@cache
def go() -> Path:
    """The Go compiler, with lib/pq and Gin to import. Run it with `GO_ENV`; gofmt is beside it."""
    debian("golang-github-lib-pq-dev", "golang-github-gin-gonic-gin-dev")
    if (CACHE / "go" / "bin").is_dir() or shutil.which("micromamba"):
        return conda("go", "go-nocgo=1.26") / "go"
    return program("go", "golang-go")


@cache
def java_classpath() -> str:
    """HikariCP and the drivers. Also makes sure of `java` and `javac`."""
    program("javac", "default-jdk-headless")
    debian("libhikaricp-java", "libpostgresql-jdbc-java", "libmariadb-java", "libslf4j-java")
    jars = ["HikariCP", "postgresql", "mariadb-java-client", "slf4j-api", "slf4j-nop"]
    return ":".join(f"/usr/share/java/{jar}.jar" for jar in jars)


def npm_install(directory: Path) -> None:
    """Installs what the directory's package-lock.json names, unless that was done since."""
    installed = directory / "node_modules" / ".package-lock.json"
    wanted = directory / "package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < wanted.stat().st_mtime:
        run([program("npm", "npm"), "ci"], cwd=directory)


@cache
def postgres_programs() -> Path:
    """The directory of the newest PostgreSQL's `initdb`, `postgres` and `psql`."""
    root = Path("/usr/lib/postgresql")
    if not any(root.glob("*/bin/initdb")):
        debian("postgresql")
    return max(root.glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])).parent
