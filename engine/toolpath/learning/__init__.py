"""Scrubbed traces of runs become suggestions, and validated ones become edges."""
