"""A model's files, from a folder or the hub."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolpath_cypher.progress import Progress


@dataclass(frozen=True)
class ModelFiles:
    """`places` is a folder, or repositories of the hub in order of preference."""

    places: list[str]
    progress: Progress

    def path(self, name: str) -> Path | None:
        """The hub's cache comes before the hub, so that a warm start needs no network."""
        if Path(self.places[0]).is_dir():
            path = Path(self.places[0], name)
            return path if path.is_file() else None
        return self._cached(name) or self._downloaded(name)

    def settings(self, name: str) -> Any:
        path = self.path(name)
        return json.loads(path.read_bytes()) if path else None

    def _cached(self, name: str) -> Path | None:
        from huggingface_hub import constants  # the rest of it is slow to import

        for repository in self.places:
            folder = Path(constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
            if (head := folder / "refs" / "main").is_file():
                path = folder / "snapshots" / head.read_text().strip() / name
                if path.is_file():
                    return path
        return None

    def _downloaded(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        for repository in self.places:
            self.progress(f"Downloading {self.places[0]}", 0, 0)
            try:
                return Path(hf_hub_download(repository, name))
            except (errors.EntryNotFoundError, errors.HfHubHTTPError):
                continue
        return None
