"""Renders a chart and an overlay with the real tools, and checks the gate's verdict on them."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from lab.harness import pooltune, processes, tools

HERE = Path(__file__).parent
LIMIT = ["--max-connections", "300"]


def judges(name: str, manifests: str, code: int, words: str) -> bool:
    command: processes.Command = [pooltune.binary(), "check", *LIMIT, "--from", "-"]
    done = subprocess.run(command, input=manifests, capture_output=True, text=True)
    output = done.stdout + done.stderr
    is_right = done.returncode == code and words in " ".join(output.split())
    print(f"{name}: exit {done.returncode}", "" if is_right else f"but expected {code}\n{output}")
    return is_right


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser("run gate", description=__doc__).parse_args(arguments)
    programs = tools.conda("manifests", "kubernetes-helm", "kustomize")

    def helm(*values: str) -> str:
        settings = [f"--set={value}" for value in values]
        return processes.run([programs / "helm", "template", "shop", HERE / "chart", *settings])

    def kustomize(old: str = "", new: str = "") -> str:
        with tempfile.TemporaryDirectory() as directory:
            overlay = shutil.copytree(HERE, Path(directory) / "copy") / "production"
            file = overlay / "kustomization.yaml"
            file.write_text(file.read_text().replace(old, new))
            return processes.run([programs / "kustomize", "build", overlay])

    template = (HERE / "chart" / "templates" / "web.yaml").read_text()
    results = [
        judges("helm", helm(), 0, "max_open=10"),
        judges(
            "helm, more replicas", helm("maxReplicas=40"), 1, "(shop/templates/autoscaler.yaml)"
        ),
        judges("helm, larger pool", helm("poolSize=60"), 1, "max_open=60: standard input:"),
        judges("helm, no pool size", helm("poolSize=null"), 2, "max_open"),
        judges("helm, not rendered", template, 2, "not rendered"),
        judges("kustomize", kustomize(), 0, "max_open=12"),
        judges(
            "kustomize, more replicas", kustomize("value: 6", "value: 30"), 1, "max_replicas=30"
        ),
        judges("kustomize, larger pool", kustomize("CONNS=12", "CONNS=70"), 1, "max_open=70"),
    ]
    print(f"lab: {sum(results)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1
