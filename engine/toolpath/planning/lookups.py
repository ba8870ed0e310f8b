"""The part of the graph that a plan reads: what each tool needs, and the lookups that can supply it."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from toolpath.query.finds import Find
from toolpath.reading.vocabulary import PEOPLE, ROLES, USER_KINDS, is_setting, names_of_role, stems
from toolpath.session import Session
from toolpath.weights import planning as weights
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.inference.names import SPELLINGS
from toolpath_ingest.model import KEY_CONFIDENCE, Json, ToolSchema
from toolpath_ingest.model.graphql import reaching
from toolpath_ingest.text.words import nouns, stem


def entity_of(field: str) -> str:
    return field.partition(".")[0]


def attribute_of(field: str) -> str:
    return field.rpartition(".")[2]


@dataclass(frozen=True)
class Need:
    """A place in a tool's arguments, and the Field that it takes. `scope` holds the Fields of the thing's parents."""

    parameter: str
    place: str
    field: str = ""
    source: str = ""
    required: bool = False
    confidence: float = 0.0
    scope: tuple[str, ...] = ()
    collection: str | None = None

    @property
    def key(self) -> str:
        return f"{self.source}/{self.field}"

    @property
    def entity(self) -> str:
        return entity_of(self.field)

    @property
    def is_key(self) -> bool:
        return self.confidence >= KEY_CONFIDENCE


@dataclass(frozen=True)
class Output:
    path: str
    field: str
    confidence: float


@dataclass(frozen=True, eq=False)
class Contract:
    """Two are equal while the tool's definition and its edges are, even in different plans."""

    tool: ToolSchema
    digest: str  # of the definition
    subject: tuple[str, ...]
    needs: tuple[Need, ...]  # in the order of the tool's parameters, and for one place, the surest first
    outputs: tuple[Output, ...]  # the surest first
    linked: frozenset[str]  # the parameters that people or their runs linked a producer to
    declared: frozenset[str]  # those that a document did; these are filled only where they are required
    is_curated: bool
    requires: tuple[str, ...]

    @cached_property
    def settings(self) -> dict[str, str]:
        """The headers that say whose data is meant, each with its name in a scope."""
        inputs = self.tool.metadata.api_contract.consumes
        headers = [each for each in inputs if each.location == "header" and each.role == "context"]
        source = self.tool.source
        return {each.name: f"{source}/:{each.wire_name.lower()}" for each in headers if is_setting(each.wire_name)}

    @cached_property
    def _version(self) -> tuple[str, str, int]:
        return self.tool.name, self.digest, hash((self.needs, self.outputs))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Contract) and self._version == other._version

    def __hash__(self) -> int:
        return hash(self._version)

    def needs_at(self, place: str) -> list[Need]:
        """A list and its items are one place."""
        return [need for need in self.needs if need.place.replace("[]", "") == place.replace("[]", "")]

    def need_at(self, place: str) -> Need:
        unknown = Need(place.partition(".")[0].removesuffix("[]"), place, source=self.tool.source)
        return next(iter(self.needs_at(place)), unknown)


@dataclass(frozen=True)
class Lookup:
    """One way to get a value: a tool, and a path in its result."""

    contract: Contract
    kind: Literal["produces", "shows", "feeds"]
    path: str
    field: str
    confidence: float
    evidence: str
    closeness: float = dataclasses.field(default=0.0, compare=False)
    selector: Json = dataclasses.field(default_factory=dict, compare=False)
    collection: str | None = None

    @property
    def tool(self) -> ToolSchema:
        return self.contract.tool


class Lookups:
    """Asks Neo4j each thing once in the course of one plan. `boosts` are what lessons add to some tools."""

    def __init__(self, session: Session, boosts: Mapping[str, float]) -> None:
        self.boosts = boosts
        self._session = session
        self._view: queries.View = {
            "only": session.only,
            "sure": KEY_CONFIDENCE,
            "least": weights.LEAST_EDGE_CONFIDENCE,
        }
        self._contracts: dict[str, Contract] = {}
        self._keys: dict[str, dict[str, str | None]] = {}  # each source's, with their types
        self._lookups: dict[tuple[str, ...], list[Lookup]] = {}
        self._listers: dict[tuple[str, ...], list[tuple[Contract, float]]] = {}

    def prepare(self, tools: Iterable[ToolSchema], finds: Iterable[Find]) -> None:
        """Read the called tools' contracts, and learn which of the finds' kinds are entities."""
        finds = [inner for find in finds for inner in find.all_finds()]
        tools = list(tools)
        kinds = sorted({name for find in finds for tool in tools for name in entity_names(find, tool)})
        self._fetch(list({tool.name: None for tool in tools}), kinds)
        self._session.vectors([_phrase(find, "") for find in finds if find.kind])  # in one batch

    def contract(self, name: str) -> Contract:
        if name not in self._contracts:
            self._fetch([name], [])
        return self._contracts[name]

    def keys_of(self, source: str, entity: str) -> list[str]:
        """The Fields that identify an entity which some find names. It is empty if the source has no such thing."""
        return sorted(key for key in self._keys.get(source, ()) if entity_of(key) == entity)

    def type_of(self, need: Need) -> str | None:
        """The type of one of those Fields."""
        return self._keys.get(need.source, {}).get(need.field)

    def speaking_of(self, source: str, find: Find) -> list[tuple[Contract, float]]:
        """The reads whose text has the find's noun, each with its closeness to the find."""
        question = source, stem("".join(nouns(find.kind)[-1:])), _phrase(find, "")
        if question not in self._listers:
            self._listers[question] = self._query_listers(*question)
        return self._listers[question]

    def _query_listers(self, source: str, term: str, phrase: str) -> list[tuple[Contract, float]]:
        rows = queries.listers(
            self._session.reader,
            source=source,
            term=term,
            phrase=self._session.vectors([phrase])[0],
            limit=weights.LOOKUPS_FETCHED,
            view=self._view,
            baseline=self._session.state.baseline,
        )
        return [(self._contract(row["contract"]), row["closeness"] or 0.0) for row in rows]

    def of(self, consumer: Contract, need: Need, find: Find) -> list[Lookup]:
        phrase = _phrase(find, need.entity)
        asker = (consumer.tool.name, need.parameter) if consumer.is_curated else ()
        if (cache_key := (need.key, phrase, *asker)) not in self._lookups:
            self._lookups[cache_key] = self._query(consumer, need, phrase, _terms(find, need.entity))
        return self._lookups[cache_key]

    def _fetch(self, names: list[str], kinds: list[str]) -> None:
        for row in queries.contracts(self._session.reader, names=names, kinds=kinds, view=self._view):
            source = self._contract(row["contract"]).tool.source
            self._keys.setdefault(source, {}).update({key["name"]: key["type"] for key in row["keys"]})

    def _query(self, consumer: Contract, need: Need, phrase: str, terms: list[str]) -> list[Lookup]:
        session = self._session
        rows = queries.lookups(
            session.reader,
            wish={
                "consumer": consumer.tool.name,
                "parameter": need.parameter,
                "field": need.key,
                "terms": terms,
                "phrase": session.vectors([phrase])[0],
                "favoured": list(self.boosts),
            },
            view=self._view,
            pruning={
                "limit": weights.LOOKUPS_FETCHED,
                "per_term": weights.PRUNING_PER_TERM,
                "per_key": weights.PRUNING_PER_KEY,
            },
            shadow=session.shadow,
            baseline=session.state.baseline,
        )
        return [self._lookup(row, offer, need) for row in rows for offer in row["offers"]]

    def _lookup(self, row: queries.LookupRow, offer: queries.OfferRow, need: Need) -> Lookup:
        contract = self._contract(row["contract"])
        return Lookup(
            contract,
            offer["kind"],
            offer["path"],
            offer["field"] or need.field,
            offer["confidence"],
            offer["evidence"],
            closeness=row["closeness"] or 0.0,
            selector=json.loads(offer.get("selector") or "{}") | reaching(contract.tool, offer["path"]),
            collection=offer.get("collection"),
        )

    def _contract(self, row: queries.ContractRow) -> Contract:
        name = row["tool"]["name"]
        if name not in self._contracts:
            tool = self._session.tools.parse(row["tool"])
            self._contracts[name] = Contract(
                tool,
                row["tool"]["digest"],
                tuple(row["subject"] or ()),
                _needs(tool, row["needs"]),
                tuple(sorted((Output(**each) for each in row["outputs"]), key=lambda o: (-o.confidence, o.path))),
                frozenset(row["linked"]),
                frozenset(row["declared"]),
                row["is_curated"],
                tuple(sorted(row["requires"])),
            )
        return self._contracts[name]


def entity_names(find: Find, tool: ToolSchema) -> list[str]:
    """The entities that a kind may be, closest first: "custom field" gives custom_field, customfield, field, custom.

    A comment of an issue, or in a call on an issue, is an `issue_comment` sooner than a `comment`.
    """
    if find.is_me:
        return list(USER_KINDS)
    said = nouns(find.kind)
    addressed = [each.field for each in tool.metadata.api_contract.consumes if each.location == "path" and each.field]
    owners = [parent.kind for parent in find.of] or map(entity_of, reversed(addressed))
    runs = [(*nouns(owner), *said) for owner in owners if said and not stems(find.kind) <= PEOPLE]
    runs += [said, *(said[at:] for at in range(1, len(said))), *(said[:at] for at in range(len(said) - 1, 0, -1))]
    if stems(find.kind) <= ROLES | stems("member person people"):
        runs.append(("user",))
    return list(dict.fromkeys(joint.join(run) for run in runs for joint in ("_", "") if run))


def _needs(tool: ToolSchema, rows: list[queries.NeedRow]) -> tuple[Need, ...]:
    """An operation's credentials are the executor's, and so no parameters."""
    order = {name: at for at, name in enumerate(tool.parameters["properties"])}
    taken = [row for row in rows if row["parameter"] in order]
    taken.sort(key=lambda row: (order[row["parameter"]], row["place"], row["rank"], -row["confidence"], row["field"]))
    return tuple(
        Need(
            row["parameter"],
            row["place"],
            row["field"],
            row["source"],
            row["required"],
            row["confidence"],
            tuple(dict.fromkeys([*row["scope"], *_namespaces(row, taken)])),
            row["collection"],
        )
        for row in taken
    )


def _namespaces(key: queries.NeedRow, rows: list[queries.NeedRow]) -> list[str]:
    """In `/repos/{owner}/{repo}` and `/repos/{org}/{repo}`, a name means one repository only under its owner."""
    if not key["collection"] or attribute_of(key["field"]) not in SPELLINGS:
        return []
    beside = [row for row in rows if row["collection"] == key["collection"] and row["parameter"] != key["parameter"]]
    fields = [row["field"] for row in beside if entity_of(row["field"]) == entity_of(key["field"])]
    owners = [row["field"] for row in beside if row["field"] not in fields and rows.index(row) < rows.index(key)]
    is_a_name = attribute_of(key["field"]) in ("name", "slug")
    return [field for field in fields if attribute_of(field) not in SPELLINGS] + owners * is_a_name


def _terms(find: Find, entity: str) -> list[str]:
    """The words that keep a lookup among those fetched. Users are met in all sorts of things, but listed as members."""
    terms = stems(_phrase(find, entity)) - stems(f"list {entity}")
    if entity in USER_KINDS and not (find.of or find.relation or find.is_me):
        terms |= stems("member")
    if find.of and len(names_of_role(find.relation or "")) > 1:
        terms |= stems(entity)  # an author may be called `user`
    return sorted(terms)


def _phrase(find: Find, entity: str) -> str:
    parents = " and ".join(parent.kind for parent in find.of if parent.kind)
    words = ("list", find.relation, find.kind or entity.replace("_", " "), parents and f"of {parents}")
    return " ".join(filter(None, words))
