"""The map: what is known of an API. These types are also the format of the map file.

None means that nothing is known, so that one map can be laid over another key by key.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Effect = Literal["read", "write", "unknown"]
Evidence = Literal["stated", "probed", "declared", "inferred"]  # strongest first
Operator = Literal["eq", "ne", "lt", "lte", "gt", "gte", "in", "contains", "starts"]
Coverage = Literal["all", "matches", "one", "some"]
FieldType = Literal["string", "number", "integer", "boolean", "time", "version"]
FactPath = tuple[str, ...]  # the keys that lead to a fact in its source's map, as in ("tools", "listOrders", "paging")

NO_KEY = "none"  # as `is`: the value identifies nothing
MINE = "mine"  # as `as`: the list of the signed-in user's rows
ROOTS = "roots"  # as `as`: the top level of a tree


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
Keys = Annotated[list[str | list[str]], BeforeValidator(_listed, json_schema_input_type=list[str | list[str]] | str)]


class Facts(BaseModel):
    model_config = ConfigDict(
        extra="forbid", validate_by_name=True, serialize_by_alias=True, use_attribute_docstrings=True
    )


class FieldFacts(Facts):
    """One attribute of an entity, named by its path in a row."""

    is_: Names | None = Field(default=None, validation_alias="is", serialization_alias="is")
    """A foreign key: `entity.field` or `source/entity.field`. `none` denies it."""
    type_in: str | None = None
    """Where `is` lists several entities, the path of the value that names the one."""
    as_: str | None = Field(default=None, validation_alias="as", serialization_alias="as")
    """The relation's name, where it is not the field's."""
    type: FieldType | None = None
    format: Literal["email", "key"] | None = None
    """Only an address, or only some entity's key, can match it. A name cannot."""
    unit: str | None = None
    """Shown on the card. For a time, `s` or `ms` since 1970."""
    values: list[Any] | None = None
    """Every value of an enum."""
    order: list[Any] | None = None
    """The values from lowest to highest."""
    nullable: bool | None = None
    """A row may have none."""
    default: Any = None
    """Its value in a row that omits it."""
    open: bool | None = None
    """A map with keys of its users' choosing, such as labels. Any path below it is a field."""
    last_segment_of: str | None = None
    """The field is the end of the URL or resource name at this path."""


class EntityFacts(Facts):
    key: Keys | None = None
    """The fields that each identify it, the usual one first. An inner list is a compound key."""
    within: Names | None = None
    """The parent inside which its key is unique, or the possible parents."""
    belongs_to: Names | None = None
    """Entities of which every row has one, though its key is unique without. Their lists of it add up to all."""
    name: Names | None = None
    """The fields that a find's `name` matches, or templates such as "{first_name} {last_name}"."""
    also: Names | None = None
    """Other words for it."""
    created: str | None = None
    updated: str | None = None
    fields: dict[str, FieldFacts] = {}


class Returns(Facts):
    """Rows of one entity in a tool's result."""

    entity: str
    at: str = ""
    """The path to the rows: `items[]`, `[]`, or "" for the result itself."""
    covers: Coverage = "some"
    order: str | None = None
    """The rows' own order, such as `-created`, or `rank`."""
    as_: str | None = Field(default=None, validation_alias="as", serialization_alias="as")
    """The name of the list or relation. It then serves only finds that say so."""
    when: dict[str, Any] | None = None
    """A test that picks this entity's rows from a mixed list. A list of values means any of them."""
    given: dict[str, Any] | None = None
    """Arguments with which the tool returns these rows."""
    fields: dict[str, str] | None = None
    """The path of each field that these rows spell otherwise than the entity does."""
    lacks: Names | None = None
    """Fields of the entity that these rows do not show. One stands for all below it."""
    own: bool | None = None
    """The list holds only the signed-in user's rows."""

    @property
    def kinds(self) -> dict[str, tuple[Any, ...]]:
        """The values that `when` allows at each path."""
        return {
            path: tuple(each) if each and isinstance(each, list) else (each,)
            for path, each in (self.when or {}).items()
        }


class ParameterFacts(Facts):
    is_: Names | None = Field(default=None, validation_alias="is", serialization_alias="is")
    """The key that it takes, or several of which any serves."""
    filters: str | None = None
    """The field of the returned rows that it tests. `none` denies it."""
    op: Operator | None = None
    searches: Names | None = None
    """The fields that a text search looks in."""
    speaks: Literal["odata", "scim"] | None = None
    sorts: dict[str, Any] | None = None
    """For each order, such as `-created_at`, the value that asks for it. A sort may take several parameters."""
    widest: Any = None
    """The value that lifts a default filter or stands for every parent. A list means one call for each."""
    value: Any = None
    """Sent when nothing else gives it: a constant, `$uuid`, `$me.email`, or a found row's `$invoice.version`."""
    required: bool | None = None
    """The server needs it, or narrows the list without it, whatever the schema says."""
    form: str | None = None
    """A template around its key, as in "Patient/{}"."""
    slashes: bool | None = None
    """Its `/` is not escaped in a path."""
    joins: str | None = None
    """The separator with which several values become one text."""
    selects: bool | None = None
    """It lists the fields to return."""
    plain: str | None = None
    """The name of a value that is no key, such as `latitude`. Outputs of the same name feed it."""


class Paging(Facts):
    by: Literal["page", "offset", "cursor", "link", "none"] | None = None
    parameter: str | None = None
    """The parameter that moves."""
    in_: Literal["query", "header", "body"] | None = Field(
        default=None, validation_alias="in", serialization_alias="in"
    )
    """Where `parameter` and `size` are sent, if the document leaves them out."""
    first: int | str | None = None
    size: str | None = None
    """The parameter for a page's size."""
    max: int | None = None
    next: str | None = None
    """Where the reply has the next cursor or address: a path, or `header:NAME`. `data[].id` is the last row's."""
    total: str | None = None
    """Where the reply has the number of rows. Here and in the other places, `none` says that it has no such thing."""
    pages: str | None = None
    """Where the reply has the number of pages."""
    more: str | None = None
    """Where the reply has a flag that more rows follow."""
    done: str | None = None
    """Where the reply has a flag that this page is the last."""
    backward: bool | None = None
    """The first reply is the end of the list, and each cursor leads to the rows before."""
    past_end: int | None = None
    """The error status, such as 404, with which the server answers a page past the last."""


class Flow(Facts):
    """A value that goes from another tool's result into a parameter. What is left out means any."""

    tool: str
    path: str | None = None
    parameter: str | None = None


class ToolFacts(Facts):
    name: str | None = None
    description: str | None = None
    effect: Effect | None = None
    examples: list[str] | None = None
    returns: list[Returns] | None = None
    parameters: dict[str, ParameterFacts] = {}
    paging: Paging | None = None
    outputs: dict[str, str] = {}
    """For a path in its result, the key or the plain value that stands there, or `none`."""
    after: Names | None = None
    """Tools that must come first."""
    from_: list[Flow] | None = Field(default=None, validation_alias="from", serialization_alias="from")
    not_from: list[Flow] | None = None


class Defaults(Facts):
    parameters: dict[str, ParameterFacts] = {}
    paging: Paging | None = None


class SourceMap(Facts):
    me: str | None = None
    """The tool that returns the signed-in user."""
    callable: bool | None = None
    parameters: dict[str, ParameterFacts] = {}
    """Defaults for every tool that has the parameter."""
    paging: Paging | None = None
    """The default for every list that takes these parameters."""
    below: dict[str, Defaults] = {}
    """Defaults for the operations below a URL path. The longer path wins."""
    mappings: dict[str, dict[str, float]] = {}
    """For a field that tools take, other fields that a repair may use in its place, each with its probability."""
    entities: dict[str, EntityFacts] = {}
    tools: dict[str, ToolFacts] = {}


class DoubtedFact(BaseModel):
    """A fact that the document suggests and does not show. Nothing acts on it until it is stated or probed."""

    path: FactPath
    guess: Any
    reason: str
    entity: str | None = None  # whose finds it blocks
    narrows: list[dict[str, Any]] | None = None  # the tool's `returns` as they are once it is settled


class Knowledge(BaseModel):
    """A source's map with its provenance. A fact is `inferred` unless `evidence` has its path, or one above it.

    In memory a parameter goes by its place in a call's arguments (`filter.status`, `items[].sku`, `tag_ids`).
    """

    map: SourceMap = Field(default_factory=SourceMap)
    evidence: list[tuple[FactPath, Evidence]] = []
    doubts: list[DoubtedFact] = []
