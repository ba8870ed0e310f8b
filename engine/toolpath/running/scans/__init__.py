"""Scans: every row of a list, read page by page until something shows that it has ended."""

from toolpath.running.scans.replies import UNSENT, Pages, first_reply
from toolpath.running.scans.scan import IsEnough, NextPage, Scan, outlook, read_rows

__all__ = ["UNSENT", "IsEnough", "NextPage", "Pages", "Scan", "first_reply", "outlook", "read_rows"]
