"""Neo4j Browser's files, unpacked so that the server also serves Toolpath's style sheet and guide."""

from importlib.resources import files
from pathlib import Path

STYLE_FILE = "toolpath.grass"
GUIDE_FILE = "toolpath.html"

_NO_GUIDE = "<article><h3>Toolpath</h3><p>Run <code>toolpath browse</code> for ready queries.</p></article>"


def base_style() -> str:
    return (files("toolpath_cypher") / "queries" / "browse" / "style.grass").read_text(encoding="utf-8")


class BrowserFiles:
    """`root` goes first on the class path, where the server looks for a folder called `browser`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def unpack(self, jars: Path) -> None:
        import zipfile

        if not (self.root / "browser" / GUIDE_FILE).exists():
            for jar in jars.glob("neo4j-browser-*.jar"):
                with zipfile.ZipFile(jar) as archive:
                    archive.extractall(self.root, [name for name in archive.namelist() if name.startswith("browser/")])
            self.publish(base_style(), _NO_GUIDE)

    def publish(self, style: str, guide: str) -> bool:
        """Writes the files, and returns whether they are served, which a server started by release 1 does not do."""
        folder = self.root / "browser"
        if folder.is_dir():
            (folder / STYLE_FILE).write_text(style, encoding="utf-8")
            (folder / GUIDE_FILE).write_text(guide, encoding="utf-8")
        return folder.is_dir()
