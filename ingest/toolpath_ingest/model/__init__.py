"""`ToolSchema`: one tool, in the same form for every kind of source."""

import copy
from typing import Literal, cast

from pydantic import BaseModel, Field

from toolpath_ingest.model.export import Provider as Provider
from toolpath_ingest.model.export import definition, restored_arguments
from toolpath_ingest.model.map import Effect as Effect
from toolpath_ingest.model.map import EntityFacts, ToolFacts
from toolpath_ingest.model.paths import Json as Json
from toolpath_ingest.model.workflow import Workflow

KEY_CONFIDENCE = 0.6  # an input whose binding has at least this confidence is a key
SURE_OUTPUT = 0.7  # an output whose binding has less confidence is a foreign key or a guess


class Input(BaseModel):
    """A value that a tool takes. `name` is its key in `parameters`, `wire_name` the API's own."""

    name: str
    wire_name: str
    # `file_name` names the file that is uploaded in the body field `wire_name`.
    location: Literal["path", "query", "querystring", "header", "cookie", "body", "whole_body", "file_name", "argument"]
    required: bool = False
    type: str | None = None
    role: Literal["data", "context", "auth"] = "data"
    style: str | None = None
    explode: bool | None = None
    media_type: str | None = None
    preset: str | None = None  # sent when the caller gives no value
    sketch: Json | None = None  # the shape that examples give to an object whose schema lists no properties
    field: str | None = None
    confidence: float = 0.0
    other_fields: list[str] = Field(default_factory=list)  # what it takes in place of `field`, such as a name for an id
    excludes: bool = False  # it names what is not wanted, as `without_genres` does
    evidence: str | None = None
    is_undocumented: bool = False  # the map has it, and the document does not
    is_query: bool = False  # it takes search text
    is_setting: bool = False  # a header that a call's lookups send too, such as a tenant, but not `If-Match`
    is_generic: bool = False  # its name, such as `id` or `status`, names no entity
    side: Literal["from", "to"] | None = None  # it describes an origin, or a destination

    @property
    def is_key(self) -> bool:
        """Whether it identifies an entity."""
        return self.confidence >= KEY_CONFIDENCE

    @property
    def fields(self) -> list[str]:
        """Every field that it accepts, best first."""
        return [self.field, *self.other_fields] if self.field else []


class NestedInput(BaseModel):
    """A key inside the argument `parameter`, at a place such as `data.projects[]`."""

    parameter: str
    place: str
    required: bool = False
    type: str | None = None
    field: str
    confidence: float
    other_fields: list[str] = Field(default_factory=list)
    excludes: bool = False
    evidence: str | None = None

    @property
    def fields(self) -> list[str]:
        """Every field that it accepts, best first."""
        return [self.field, *self.other_fields]


class Output(BaseModel):
    """A value that a tool returns, at a path such as `items[].id`."""

    path: str
    type: str | None = None
    field: str | None = None
    confidence: float = 0.0
    evidence: str | None = None
    selector: Json | None = None  # the arguments that make a search of several kinds return this one

    @property
    def many(self) -> bool:
        return "[]" in self.path


class Link(BaseModel):
    """A declared flow from this tool's result to another operation's input."""

    operation: str
    parameter: str
    path: str


class AuthScheme(BaseModel):
    name: str
    kind: Literal["api_key", "bearer", "basic", "oauth", "certificate", "other"]
    location: str | None = None
    parameter: str | None = None
    token_url: str | None = None
    scopes: list[str] = Field(default_factory=list)


class ApiContract(BaseModel):
    """A tool's inputs and outputs. `auth` lists alternatives, each of which needs all of its schemes."""

    consumes: list[Input] = Field(default_factory=list)
    nested: list[NestedInput] = Field(default_factory=list)
    produces: list[Output] = Field(default_factory=list)
    links: list[Link] = Field(default_factory=list)
    auth: list[list[AuthScheme]] = Field(default_factory=list)

    def side_of(self, name: str) -> str | None:
        return next((each.side for each in self.consumes if each.name == name), None)


class AiMetadata(BaseModel):
    action: str = "other"
    resource: str = ""
    module: str = ""
    result_shape: Literal["single", "list", "none"] = "none"
    search_summary: str = ""


class Server(BaseModel):
    """A base URL, with the default of each `{variable}` in it."""

    url: str
    variables: dict[str, str] = Field(default_factory=dict)


class OpenApiOperation(BaseModel):
    method: str
    path: str
    operation_id: str | None = None
    servers: list[Server] = Field(default_factory=list)
    body_media_type: str | None = None
    body_required: bool = False
    body_layout: Json = {}  # of an XML body: its schema, with nothing but each part's `xml` object
    original: Json = Field(default_factory=dict)


class Observed(BaseModel):
    """Marks a tool whose `output_schema` was completed from real results. `declared` is the source's own."""

    declared: Json | None = None


class Metadata(BaseModel):
    openapi: OpenApiOperation | None = None
    mcp: Json | None = None
    graphql: Json | None = None
    workflow: Workflow | None = None
    observed: Observed | None = None
    facts: ToolFacts = Field(default_factory=ToolFacts)  # its part of the map, with its source's defaults applied
    entities: dict[str, EntityFacts] = {}  # the keys and names of each entity that it returns
    api_contract: ApiContract = Field(default_factory=ApiContract)
    ai_metadata: AiMetadata = Field(default_factory=AiMetadata)


class ToolSchema(BaseModel):
    """One operation, MCP tool or function."""

    name: str
    operation: str
    first_name: str | None = None  # the name that it had before a map renamed it
    source: str = ""
    document: str = ""
    summary: str = ""
    description: str = ""
    tags: list[str] = Field(default_factory=list)
    examples: list[str] = Field(default_factory=list)  # what people and agents say when they want it
    deprecated: bool = False
    effect: Effect = "unknown"
    effect_basis: Literal["guessed", "declared", "manual"] = "guessed"
    parameters: Json = Field(default_factory=lambda: {"type": "object", "properties": {}}, repr=False)
    output_schema: Json | None = Field(default=None, repr=False)
    metadata: Metadata = Field(default_factory=Metadata, repr=False)

    @property
    def inputs(self) -> Json:
        """The schema of each parameter."""
        return cast(Json, self.parameters["properties"])

    @property
    def required(self) -> list[str]:
        """The parameters that a call must give."""
        return cast(list[str], self.parameters.get("required", []))

    @property
    def declared_output(self) -> Json | None:
        """The output schema that the source declares, without what was only observed."""
        return self.metadata.observed.declared if self.metadata.observed else self.output_schema

    def export(self, provider: Provider, *, strict: bool = False) -> Json:
        """Returns this tool's definition in a provider's format. `strict` is for OpenAI's strict mode."""
        about = self.description or self.summary or self.operation
        found = definition(provider, self.name, about, self.parameters, self._never_null(), strict=strict)
        return found | self._mcp_extras() if provider == "mcp" else found

    def restore_arguments(self, arguments: Json) -> Json:
        """Returns a model's arguments for the exported definition as this tool takes them."""
        return restored_arguments(arguments, self.parameters, self._never_null())

    def _never_null(self) -> set[str]:
        """Returns the parameters that cannot be sent as null, such as those in a URL."""
        carriers = ("body", "argument")
        outside = {each.name for each in self.metadata.api_contract.consumes if each.location not in carriers}
        return outside.intersection(self.parameters["properties"])

    def _mcp_extras(self) -> Json:
        extras = copy.deepcopy(self.metadata.mcp or {})
        extras.pop("needsTask", None)  # the executor makes the task, so a client need not
        if "outputSchema" not in extras and (self.declared_output or {}).get("type") == "object":
            extras["outputSchema"] = copy.deepcopy(self.declared_output)
        annotations = extras.pop("annotations", {})
        annotations.pop("readOnlyHint", None)  # a person's override outranks what the server said
        is_sure_read = self.effect == "read" and self.effect_basis != "guessed"
        if is_sure_read or self.effect == "write":  # a true hint skips a client's approval, so a guess gives none
            annotations["readOnlyHint"] = is_sure_read
        return extras | ({"annotations": annotations} if annotations else {})


class Finding(BaseModel):
    """A problem in a source: a stable code, where it is, and what to do about it."""

    code: str
    where: str
    message: str
    advice: str = ""
