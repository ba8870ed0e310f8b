"""Java and Maven: the machine's own if they fit, else conda-forge's in the user's cache."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from toolpath_cypher.errors import DatabaseError
from toolpath_cypher.progress import Progress

_CONDA_PACKAGES = ("openjdk 21.*", "maven")
# A trust store holds public certificates only, but Java wants a password for it.
_TRUST_STORE_PASSWORD = "changeit"


@dataclass(frozen=True)
class Java:
    executable: Path
    home: Path
    major: int


def find_java(majors: Collection[int], cache: Path, progress: Progress) -> Java:
    """Return a Java of one of these major versions, installing one if need be."""
    home = os.environ.get("JAVA_HOME")
    for folder in ([str(Path(home, "bin"))] if home else []) + [None]:
        java = _describe(shutil.which("java", path=folder))
        if java and java.major in majors:
            return java
    java = _describe(_conda_program("java", cache, progress))
    if java is None:
        raise DatabaseError(f"The Java in {cache / 'toolchain'} does not run. Delete that folder and retry.")
    return java


def find_maven(cache: Path, progress: Progress) -> str:
    return shutil.which("mvn") or _conda_program("mvn", cache, progress)


def maven_environment(java: Java, cache: Path) -> dict[str, str]:
    environment = {**os.environ, "JAVA_HOME": str(java.home)}
    options = environment.get("MAVEN_OPTS", "")
    # conda-forge's Java ignores the system's certificates, and so a company proxy's.
    if java.home.is_relative_to(cache.resolve()) and "trustStore" not in options:
        _write_trust_store(cache / "trust.p12")
        # Maven splits these options at spaces, so the path is relative to its folder in the cache.
        environment["MAVEN_OPTS"] = (
            f"{options} -Djavax.net.ssl.trustStore=../trust.p12"
            f" -Djavax.net.ssl.trustStorePassword={_TRUST_STORE_PASSWORD}"
        )
    return environment


def _describe(executable: str | None) -> Java | None:
    if executable is None:
        return None
    command = [executable, "-XshowSettings:properties", "-version"]
    try:
        output = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60).stderr
    except (OSError, subprocess.TimeoutExpired):
        return None
    home = re.search(r"java\.home = (.+)", output)
    major = re.search(r"java\.specification\.version = (\d+)", output)
    return Java(Path(executable), Path(home[1].strip()).resolve(), int(major[1])) if home and major else None


def _conda_program(name: str, cache: Path, progress: Progress) -> str:
    prefix = cache / "toolchain"
    finished = prefix / "complete"
    if not finished.exists():
        progress("Installing Java and Maven from conda-forge (570 MB, once)", 0, 0)
        shutil.rmtree(prefix, ignore_errors=True)
        _install_from_conda(prefix)
        finished.touch()
    folders = ("lib/jvm/bin", "bin", "Library/lib/jvm/bin", "Library/bin", "Scripts")
    program = shutil.which(name, path=os.pathsep.join(str(prefix / folder) for folder in folders))
    if program is None:
        raise DatabaseError(f"{name} is missing from {prefix}. Delete that folder and retry.")
    return program


def _install_from_conda(prefix: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def install() -> None:
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], _CONDA_PACKAGES, virtual_packages=virtual)
        await rattler.install(records, prefix, show_progress=False)

    try:
        with ThreadPoolExecutor(1) as pool:  # the caller's thread may already run an event loop
            pool.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class
        raise DatabaseError(
            f"Cannot install Java and Maven from conda-forge: {error}. "
            "Install Java 21 and Maven yourself, or set NEO4J_URI."
        ) from error


def _write_trust_store(path: Path) -> None:
    import ssl
    import warnings

    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some old root certificates have negative serial numbers
        certificates = [
            pkcs12.PKCS12Certificate(x509.load_der_x509_certificate(der), f"ca{index}".encode())
            for index, der in enumerate(ssl.create_default_context().get_ca_certs(binary_form=True))
        ]
    encryption = BestAvailableEncryption(_TRUST_STORE_PASSWORD.encode())
    if not certificates:
        raise DatabaseError("Python trusts no certificates here. Set SSL_CERT_FILE to a CA bundle.")
    path.write_bytes(pkcs12.serialize_java_truststore(certificates, encryption))
