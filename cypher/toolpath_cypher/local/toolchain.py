"""Java and Maven: the machine's own if they fit, else conda-forge's."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from toolpath_cypher.errors import DatabaseError
from toolpath_cypher.local import conda
from toolpath_cypher.progress import Progress

# A trust store holds public certificates only, but Java wants a password for it.
_TRUST_PASSWORD = "changeit"


@dataclass(frozen=True)
class Java:
    executable: Path
    home: Path
    major: int


def find_java(majors: Collection[int], cache: Path, progress: Progress) -> Java:
    """Return a Java of one of these major versions, installing one if need be."""
    runtime = cache / "java-21"
    for executable in _installed_javas(cache, runtime):
        java = _describe(executable)
        if java and java.major in majors:
            return java
    progress("Downloading Java from conda-forge (190 MB, once)", 0, 0)
    conda.install_java(runtime)
    java = _describe(conda.program_in(runtime, "java"))
    if java is None:
        raise DatabaseError(f"The Java in {runtime} does not run. Install Java 21 yourself, or set NEO4J_URI.")
    return java


def _installed_javas(cache: Path, runtime: Path) -> Iterator[str | None]:
    if home := os.environ.get("JAVA_HOME"):
        yield shutil.which("java", path=Path(home, "bin"))
    yield shutil.which("java")
    yield conda.program_in(runtime, "java")
    if (cache / "toolchain" / "complete").exists():  # release 1 kept a whole JDK
        yield conda.program_in(cache / "toolchain", "java")


def maven_command(work: Path, progress: Progress) -> list[str]:
    """Returns the machine's Maven, or installs one in `work` that keeps its downloads there too."""
    if own := shutil.which("mvn"):
        return [own]
    progress("Downloading Maven from conda-forge (9 MB)", 0, 0)
    return [conda.install_maven(work), "-Dmaven.repo.local=repository"]


def maven_environment(java: Java, cache: Path) -> dict[str, str]:
    # Maven is done before the optimising compiler pays off.
    options = f"-XX:TieredStopAtLevel=1 {os.environ.get('MAVEN_OPTS', '')}"
    # conda-forge's Java ignores the system's certificates, and so a company proxy's.
    if java.home.is_relative_to(cache.resolve()) and "trustStore" not in options:
        _write_trust_store(cache / "trust.p12")
        # Maven splits these options at spaces, so the path is relative to its folder in the cache.
        options += f" -Djavax.net.ssl.trustStore=../trust.p12 -Djavax.net.ssl.trustStorePassword={_TRUST_PASSWORD}"
    return {**os.environ, "JAVA_HOME": str(java.home), "MAVEN_OPTS": options}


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
    encryption = BestAvailableEncryption(_TRUST_PASSWORD.encode())
    if not certificates:
        raise DatabaseError("Python trusts no certificates here. Set SSL_CERT_FILE to a CA bundle.")
    path.write_bytes(pkcs12.serialize_java_truststore(certificates, encryption))
