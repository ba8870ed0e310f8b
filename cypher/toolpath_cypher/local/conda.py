"""A Java runtime and Maven from conda-forge, for machines that have none."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

from toolpath_cypher.errors import DatabaseError

# The native libraries that Java links to on each platform. Its other dependencies serve fonts, sound and windows.
_LIBRARIES = ("libgcc", "libstdcxx", "libzlib", "libcxx", "ucrt", "vc14_runtime")
# What Neo4j and Maven use of Java: all of the platform, and none of the compilers and debuggers.
_MODULES = (
    "java.se,jdk.charsets,jdk.crypto.ec,jdk.httpserver,jdk.jfr,jdk.management,jdk.naming.dns,jdk.net,"
    "jdk.security.auth,jdk.unsupported,jdk.zipfs"
)
_PROGRAM_FOLDERS = ("lib/jvm/bin", "bin", "Library/lib/jvm/bin", "Library/bin", "Scripts")


def program_in(prefix: Path, name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join(str(prefix / folder) for folder in _PROGRAM_FOLDERS))


def install_java(prefix: Path) -> None:
    """Builds a small runtime from the JDK with jlink, and keeps only that."""
    with tempfile.TemporaryDirectory(dir=prefix.parent) as temporary:
        work = Path(temporary)
        _install("openjdk 21.*", ("openjdk", *_LIBRARIES), work / "jdk", work / "packages")
        _install("openjdk 21.*", _LIBRARIES, work / "runtime", work / "packages")
        jlink = program_in(work / "jdk", "jlink") or "jlink"
        command = [jlink, "--add-modules", _MODULES, "--no-header-files", "--no-man-pages"]
        done = subprocess.run([*command, "--output", work / "runtime/lib/jvm"], capture_output=True, text=True)
        if done.returncode:
            raise DatabaseError(f"Cannot make a Java runtime: {(done.stderr or done.stdout).strip()[:300]}")
        shutil.rmtree(prefix, ignore_errors=True)
        (work / "runtime").rename(prefix)  # last, so that half of a runtime is never taken for a whole one


def install_maven(work: Path) -> str:
    """Installs Maven into a folder that the caller deletes afterwards, and returns its command."""
    _install("maven", ("maven",), work / "maven", work / "packages")
    return program_in(work / "maven", "mvn") or "mvn"


def _install(spec: str, packages: Collection[str], prefix: Path, downloads: Path) -> None:
    """Resolves `spec`, and installs only these `packages` of the solution."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def install() -> None:
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        wanted = [record for record in records if record.name.normalized in packages]
        await rattler.install(wanted, prefix, cache_dir=downloads, show_progress=False)

    try:
        with ThreadPoolExecutor(1) as pool:  # the caller's thread may already run an event loop
            pool.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class
        raise DatabaseError(
            f"Cannot install {spec} from conda-forge: {error}. Install Java 21 and Maven yourself, or set NEO4J_URI."
        ) from error
