"""Small APIs in few words, and the maps that inference gives them."""

import re

from helpers import operation, parameter, spec
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def inferred(source):
    tools = [tool for each in read_sources(source, ReadOptions()) for tool in each.tools]
    return Api(tools)


def api(operations):
    """From `{"GET /path": {"returns": ..., "body": ..., "parameters": ...}}`. Path parameters need no declaring."""
    paths = {}
    for number, (name, parts) in enumerate(operations.items()):
        method, path = name.split()
        declared = parts.get("parameters", [])
        names = set(re.findall(r"{(.+?)}", path)) - {each["name"] for each in declared}
        parameters = [*declared, *(parameter(each, "path") for each in sorted(names))]
        summary = {"GET": "Get", "POST": "Create", "PUT": "Update", "PATCH": "Update", "DELETE": "Delete"}[method]
        described = operation(f"op{number}", **{"summary": summary, **parts, "parameters": parameters})
        paths.setdefault(path, {})[method.lower()] = described
    return inferred(spec(paths))


def text(description, kind="string"):
    return {"type": kind, "description": description}


def choice(*values):
    return {"type": "string", "enum": list(values)}


class Api:
    def __init__(self, tools):
        self.tools = tools
        self.knowledge = infer(tools)
        self.entities = self.knowledge.map.entities

    def facts(self, operation):
        return self.knowledge.map.tools[next(tool.name for tool in self.tools if tool.operation == operation)]

    def takes(self, operation):
        """Each key parameter with its fields, joined by spaces."""
        return {place: " ".join(each.is_) for place, each in self.facts(operation).parameters.items() if each.is_}

    def refers(self, entity):
        """Each foreign key of an entity, in the same form."""
        return {path: " ".join(each.is_) for path, each in self.entities[entity].fields.items() if each.is_}

    def returns(self, operation):
        """Each item of `returns` as its entity, path, coverage and any name, such as "file items[] all recent"."""
        found = self.facts(operation).returns or ()
        return [" ".join(filter(None, (each.entity, each.at, each.covers, each.as_))) for each in found]

    def doubts(self):
        """Each doubt's guess, by the tool or entity and the parameter or field that it is about."""
        names = {tool.name: tool.operation for tool in self.tools}
        return {(names.get(each.path[1], each.path[1]), *each.path[3:4]): each.guess for each in self.knowledge.doubts}
