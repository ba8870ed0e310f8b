"""Where Toolpath keeps its files."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Returns the folder for what can be fetched or made again."""
    return Path(os.environ.get("TOOLPATH_CACHE") or platformdirs.user_cache_dir("toolpath")).expanduser().absolute()


def home_folder() -> Path:
    """Returns the folder for the local server's data."""
    return Path(os.environ.get("TOOLPATH_HOME") or platformdirs.user_data_dir("toolpath"))
