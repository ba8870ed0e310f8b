"""What a media type says about the bytes under it."""

import re

FORM = "application/x-www-form-urlencoded"
RECORD_MARK = "\x1e"  # begins each record of a JSON text sequence (RFC 7464)


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json_lines(media_type: str) -> bool:
    return essence(media_type).endswith(("ndjson", "jsonl", "jsonlines", "json-lines", "json-seq"))


def is_json(media_type: str) -> bool:
    return bool(re.search(r"[/+-]json(-[\d.]+)?$", essence(media_type)))


def is_xml(media_type: str) -> bool:
    return essence(media_type).endswith(("/xml", "+xml"))
