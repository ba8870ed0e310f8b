"""What it takes to call a GraphQL field. A tool keeps it as `metadata.graphql`."""

import re
from typing import Literal

from pydantic import BaseModel

from toolpath_ingest.model import Json, ToolSchema

# Two members of a union cannot both select a field whose types differ, so one selects it as `name__as_Member`.
ALIAS_MARK = "__as_"


class NestedConnection(BaseModel):
    """A paged list inside a field's result. `variables` are the types of its `first` and `after`."""

    selection: str
    variables: dict[str, str]
    default_filters: list[str] = []  # arguments whose default hides rows, as `activeOnly = true` does
    pinned: list[str] = []  # further arguments, in GraphQL, that a gateway adds to a call


class MutationGroup(BaseModel):
    """A field that a mutation is nested in. `arguments` has the tool's parameter for each of its own."""

    field: str
    arguments: dict[str, str] = {}


class GraphQlField(BaseModel):
    type: Literal["query", "mutation"]
    field: str
    groups: list[MutationGroup] = []  # the outermost first
    variables: dict[str, str] = {}  # each argument's type, as GraphQL writes it
    on_type: str = ""  # the object type that the selection is narrowed to, if the field returns an interface
    selection: str = ""  # empty for a scalar
    selection_parameter: str = ""
    page_size: int | None = None  # the `first` to send when the caller gives none
    connections: dict[str, NestedConnection] = {}
    identity: str = ""  # what is selected beside one page of a nested connection
    kinds: dict[str, list[str]] = {}  # the types whose ids a place such as `input.subjectId` takes
    endpoint: str = ""
    # For each field that a selection could hold, its arguments' types by path, two levels deep. None is not known.
    inner: dict[str, dict[str, str]] | None = None

    def inner_type(self, field: str, path: str) -> str | None:
        """Returns the type of an argument of a selected field, or None if no field of that name takes it."""
        return (self.inner or {}).get(field, {}).get(".".join(path.split(".")[:2]))


def reaching(tool: ToolSchema, path: str) -> Json:
    """Returns the arguments that make a tool page through the nested list at a path such as `issues.nodes`."""
    head = re.split(r"[.\[]", path.removeprefix("."), maxsplit=1)[0]
    return {"connection": head} if head in (tool.metadata.graphql or {}).get("connections", {}) else {}
