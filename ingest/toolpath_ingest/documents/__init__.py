"""Reads files and URLs as JSON values, follows `$ref`s, and enforces the limits on both."""
