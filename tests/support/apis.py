"""Small APIs in few words, and the fields that inference gives them."""

import re

from helpers import operation, parameter, spec
from toolpath_ingest.inference.old_infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def inferred(source):
    tools = [tool for each in read_sources(source, ReadOptions()) for tool in each.tools]
    infer(tools)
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

    def contract(self, name):
        return next(tool.metadata.api_contract for tool in self.tools if tool.operation == name)

    def takes(self, name):
        """Each place with its fields, joined by spaces."""
        contract = self.contract(name)
        places = [(each.name, each) for each in contract.consumes] + [(each.place, each) for each in contract.nested]
        return {place: " ".join([each.field, *each.other_fields]) for place, each in places if each.field}

    def gives(self, name):
        found = {}
        for each in self.contract(name).produces:
            if each.field:
                found[each.path] = f"{found.get(each.path, '')} {each.field}".strip()
        return found

    def output(self, name, field):
        outputs = [each for each in self.contract(name).produces if each.field == field]
        return max(outputs, key=lambda each: each.confidence)
