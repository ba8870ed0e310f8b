"""Line numbers in a YAML file, for error messages."""

from collections.abc import Iterable, Iterator

import yaml

from toolpath_ingest.documents.yaml12 import LOADER


def nodes_of(text: str) -> yaml.Node | None:
    """Returns the node of the file's first mapping, or None if the text is not YAML, such as JSON with comments."""
    try:
        return next((each for each in yaml.compose_all(text, LOADER) if isinstance(each, yaml.MappingNode)), None)
    except yaml.YAMLError:
        return None


def line_of(node: yaml.Node | None, path: Iterable[str]) -> int | None:
    """Returns the line of the last key of this path that the file has."""
    line = None
    for key in path:
        members = {name: (at, value) for name, at, value in _members(node)}
        if key not in members:
            break
        line, node = members[key]
    return line


def repeated_keys(root: yaml.Node | None) -> Iterator[tuple[int, str]]:
    """Yields the line and a message for each duplicate key. A parser would silently keep the last."""
    nodes, seen = [root], {id(root)}
    for node in nodes:
        lines: dict[str, int] = {}
        for name, line, value in _members(node):
            if name in lines and name != "<<":
                yield line, f"The key {name[:200]!r} is given twice: it is on line {lines[name]} already."
            lines.setdefault(name, line)
            if id(value) not in seen:  # aliases share nodes
                seen.add(id(value))
                nodes.append(value)


def _members(node: yaml.Node | None) -> list[tuple[str, int, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        return [(str(key.value), key.start_mark.line + 1, value) for key, value in node.value]
    if isinstance(node, yaml.SequenceNode):
        return [(str(at), item.start_mark.line + 1, item) for at, item in enumerate(node.value)]
    return []
