"""Goals on real servers that are installed from PyPI and run on loopback."""
