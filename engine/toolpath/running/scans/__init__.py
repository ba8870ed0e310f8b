"""Scans: every row of a list, read page by page until something shows that it has ended."""

from toolpath.running.scans.kept import Send, first_reply
from toolpath.running.scans.scan import Outlook, first_page, outlook, read_rows

__all__ = ["Outlook", "Send", "first_page", "first_reply", "outlook", "read_rows"]
