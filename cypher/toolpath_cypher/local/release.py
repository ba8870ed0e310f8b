"""A Neo4j release: its jars, fetched with Maven, and what differs between the two release lines."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from toolpath_cypher.errors import DatabaseError
from toolpath_cypher.folders import cache_folder
from toolpath_cypher.local.settings import PINNED_VERSION, is_lts
from toolpath_cypher.local.toolchain import Java, find_java, maven_command, maven_environment
from toolpath_cypher.progress import Progress

# Neo4j is some 250 small jars, and by default Maven asks for their descriptions one by one.
_SIDE_BY_SIDE = (
    "-Daether.dependencyCollector.impl=bf",
    "-Daether.dependencyCollector.bf.threads=16",
    "-Dmaven.artifact.threads=16",
)
_COPY_JARS = (
    "--batch-mode",
    "--strict-checksums",
    "dependency:copy-dependencies",
    "-DincludeScope=runtime",
    "-DoutputDirectory=lib",
)
_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>toolpath</groupId><artifactId>server</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>5.24.0</version>
    </dependency>
  </dependencies>
</project>
"""


@dataclass(frozen=True)
class Release:
    version: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\d+\.\d+\.\d+", self.version):
            raise DatabaseError(f"{self.version!r} is not a Neo4j version such as {PINNED_VERSION}.")

    @property
    def main_class(self) -> str:
        return "org.neo4j.server." + ("CommunityEntryPoint" if is_lts(self.version) else "Neo4jCommunity")

    def install(self, progress: Progress) -> tuple[Java, Path]:
        """Return a fitting Java and the folder of jars, fetching what is missing."""
        cache = cache_folder()
        cache.mkdir(parents=True, exist_ok=True)
        jars = cache / f"neo4j-{self.version}"
        with FileLock(cache / "install.lock"):
            java = find_java((17, 21) if is_lts(self.version) else (21, 25), cache, progress)
            if not jars.is_dir():
                self._download(java, jars, progress)
        return java, jars

    def _download(self, java: Java, jars: Path, progress: Progress) -> None:
        cache = jars.parent
        work = cache / "download"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        (work / "pom.xml").write_text(_POM.format(version=self.version), encoding="utf-8")
        command = [*maven_command(work, progress), *_SIDE_BY_SIDE, *_COPY_JARS]
        task, errors, files = f"Downloading Neo4j {self.version} (130 MB, once)", [], 0
        progress(task, 0, 0)
        with subprocess.Popen(
            command,
            cwd=work,
            env=maven_environment(java, cache),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as maven:
            for line in maven.stdout or ():
                if "Downloaded from" in line:
                    files += 1
                    progress(task, files, 0)
                elif "ERROR" in line:
                    errors.append(line.strip()[:400])
        if maven.returncode:
            cause = errors[0] if errors else f"exit code {maven.returncode}"
            raise DatabaseError(f"Maven cannot download Neo4j {self.version}: {cause}")
        # The folder gets its name last, so an interrupted download is never taken for a whole one.
        (work / "lib").rename(jars)
        shutil.rmtree(work, ignore_errors=True)
