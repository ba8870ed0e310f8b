"""Scans: every row of a list, read page by page until something shows that it has ended."""

from toolpath.running.scans.kept import UNSENT, KeptPages, Send, first_reply
from toolpath.running.scans.scan import IsEnough, Outlook, Scan, outlook, read_rows

__all__ = ["UNSENT", "IsEnough", "KeptPages", "Outlook", "Scan", "Send", "first_reply", "outlook", "read_rows"]
