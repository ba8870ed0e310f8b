"""`make demo` as on a fresh machine: a copy of the checkout, with no package, jar or model in any cache."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, milliseconds, row

NOT_COPIED = shutil.ignore_patterns(".*", "__pycache__", "dist")


def main(_data):
    row("make demo", "s", "environment MB", "torch", "Java and Neo4j MB")
    with tempfile.TemporaryDirectory() as folder:
        demo(Path(folder))


def demo(folder):
    checkout = shutil.copytree(ROOT, folder / "checkout", ignore=NOT_COPIED)
    venv, environment = checkout / ".venv", fresh_environment(folder)

    def make():
        command = ["make", "demo", f"PYTHON={Path(sys.executable).resolve()}"]
        done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
        assert "POST /orders/{order_id}/refund" in done.stdout and done.returncode == 0, done.stdout + done.stderr

    try:
        seconds = milliseconds(make) / 1000
    finally:
        if (venv / "bin" / "toolpath").exists():
            subprocess.run([venv / "bin" / "toolpath", "db", "stop"], env=environment, capture_output=True)
    row("", seconds, megabytes(venv), torch_in(venv), megabytes(folder / "TOOLPATH_CACHE"))


def fresh_environment(folder):
    caches = ("TOOLPATH_HOME", "TOOLPATH_CACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR", "HF_HOME", "RATTLER_CACHE_DIR")
    environment = os.environ | {name: str(folder / name) for name in caches}
    environment["MAVEN_OPTS"] = f"-Dmaven.repo.local={folder / 'maven'} {os.environ.get('MAVEN_OPTS', '')}"
    environment.pop("PYTHONPATH", None)
    return environment


def torch_in(venv):
    if not any(venv.glob("lib/*/site-packages/torch")):
        return "none"
    return "CUDA" if any(venv.glob("lib/*/site-packages/nvidia")) else "CPU"


def megabytes(folder):
    return sum(entry.lstat().st_size for entry in folder.rglob("*") if not entry.is_dir()) >> 20
