"""A body as XML, laid out by its schema's `xml` objects."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from toolpath.running.http.styles import as_text
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json

_NAME = re.compile(r"[^\W\d][\w.:-]*")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NIL = {"xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance", "xsi:nil": "true"}


def as_xml(value: Any, layout: Json) -> bytes:
    """Returns the XML document. `layout` is the body's schema, reduced to each part's `xml` object."""
    holder = Element("holder")
    _add_element(holder, layout.get("title") or "body", value, layout)
    document: bytes = tostring(holder[0], encoding="utf-8", xml_declaration=True)
    return document.replace(b"\r", b"&#13;")  # a parser would read a bare one as a line feed


def _add(parent: Element, name: str, value: Any, layout: Json) -> None:
    xml = layout.get("xml", {})
    node = xml.get("nodeType")  # OpenAPI 3.2 says with it what `attribute` and `wrapped` said
    if xml.get("attribute") or node == "attribute":
        if value is not None:
            parent.set(_qualified(name, xml), _text(value))
            parent.attrib.update(_namespace(xml) if xml.get("prefix") else {})
    elif node in ("text", "cdata"):
        _add_text(parent, value)
    elif node == "none" or (isinstance(value, list) and not xml.get("wrapped") and node != "element"):
        _fill(parent, name, value, layout)
    else:
        _add_element(parent, name, value, layout)


def _add_element(parent: Element, name: str, value: Any, layout: Json) -> None:
    xml = layout.get("xml", {})
    element = SubElement(parent, _qualified(name, xml), _namespace(xml) | (_NIL if value is None else {}))
    _fill(element, xml.get("name") or name, value, layout)


def _fill(element: Element, name: str, value: Any, layout: Json) -> None:
    if isinstance(value, list):
        for member in value:
            _add(element, name, member, layout.get("items", {}))
    elif isinstance(value, dict):
        properties = layout.get("properties", {})
        for key in dict.fromkeys([*properties, *value]):  # an XSD sequence wants the schema's order
            if key in value:
                _add(element, key, value[key], properties.get(key, {}))
    else:
        _add_text(element, value)


def _add_text(element: Element, value: Any) -> None:
    if value is None:
        return
    if len(element):
        element[-1].tail = (element[-1].tail or "") + _text(value)
    else:
        element.text = (element.text or "") + _text(value)


def _qualified(name: str, xml: Json) -> str:
    name = str(xml.get("name") or name)
    qualified = f"{xml['prefix']}:{name}" if xml.get("prefix") else name
    if not _NAME.fullmatch(qualified):
        raise RunError("request", "invalid_argument", f"{qualified[:100]!r} cannot be a name in XML.")
    return qualified


def _namespace(xml: Json) -> dict[str, str]:
    attribute = f"xmlns:{xml['prefix']}" if xml.get("prefix") else "xmlns"
    return {attribute: str(xml["namespace"])} if xml.get("namespace") else {}


def _text(value: Any) -> str:
    text = as_text(value)
    if _FORBIDDEN.search(text):
        raise RunError("request", "invalid_argument", "A value has a control character, which XML cannot hold.")
    return text
