"""What each tool returns, and how much of the entity its rows cover."""

import re
from dataclasses import dataclass

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.arguments import Arguments
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.identifiers import own_id
from toolpath_ingest.inference.names import Noun, split_key
from toolpath_ingest.inference.routes import Route
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.inference.slots import Slot
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.graphql import reaching
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.text.verbs import ACTION_OF
from toolpath_ingest.text.words import STOP_WORDS, canonical, first_sentence, nouns, plain, singular, words

_VERBS = lexicon.LISTING | lexicon.SEARCHING | lexicon.READING
_OWN = re.compile(
    r"\b(my|your own|to (me|you)|the caller"
    r"|(authenticated|current|calling|requesting|logged.in|signed.in) (user|member))\b"
)
_VISIBLE = re.compile(r"\b(visible|access|accessible|available|permission|can (see|view)|authorized)\b")
_CUT = re.compile(
    r"\b(the (\d+|two|three|four|five|ten|twenty) (most|latest|newest|last)|(last|past) \d+ (hour|day|week|month)s)"
)
_ONLY_SOME = re.compile(
    r"\b(only the (\w+ )?(first|last|latest|newest|top|most)|not (a|the) (complete|full|exhaustive) list)"
)
_MUST = re.compile(
    r"\b[Yy]ou must (specify|provide|supply)|\b([Aa]t least|[Ee]xactly) one of .{5,80} (is required|must be)"
)
_NEWEST_FIRST = re.compile(
    r"\b(newest|most recent(ly created)?|latest)( \w+){0,3} first\b|reverse.chronological|newest to oldest"
)
_OLDEST_FIRST = re.compile(r"\boldest( \w+){0,2} first\b|oldest to newest")


@dataclass
class Listing:
    """One `Returns`, with what it was made from. `doubt` says why it is not claimed to cover all."""

    route: Route
    rows: Rows
    entity: Entity
    returns: Returns
    doubt: str | None = None

    @property
    def holder(self) -> Rows | None:
        """The single row that this list is a part of."""
        return next(
            (each for each in self.route.rows if each.is_main and not each.many and each is not self.rows), None
        )


def listings_of(
    routes: list[Route], entities: Entities, taken: dict[Route, list[Entity]], own: Arguments
) -> list[Listing]:
    """`taken` has the entities whose keys each tool requires, and `own` the arguments that pick its own rows."""
    found: list[Listing] = []
    for route in routes:
        picked = {each.targets[0][0]: slot for slot, each in own.get(route, {}).items() if slot.required}
        for rows in route.rows:
            for entity, returns in _entities_in(route, rows, entities):
                found.append(listing := Listing(route, rows, entity, returns))
                _cover(listing, taken[route], picked.get(entity))
    by_entity: dict[Entity, list[Listing]] = {}
    for each in found:
        if each.rows.many and each.route.reads and each.returns.covers != "one":
            by_entity.setdefault(each.entity, []).append(each)
    spare = {id(each) for lists in by_entity.values() for each in _compare(lists, taken)}
    return [each for each in found if id(each) not in spare]


def add_spellings(listing: Listing, facts: EntityFacts) -> None:
    """Say which of the entity's fields these rows lack, and which they spell otherwise."""
    entity, rows = listing.entity, listing.rows
    spelled: dict[str, str] = {}
    lacks: dict[str, None] = {}
    shown, own = rows.schema["properties"], own_id(entity)
    for path, field in facts.fields.items():
        if path in shown or field.last_segment_of or not (missing := _missing(rows.schema, path)):
            continue
        other = rows.members.get(canonical(path), ("",))[0]
        other = other if words(other) == words(path) or path in (facts.name or ()) else ""
        if path == own or (path in entity.declared and split_key(path)[1] == "id"):
            other = rows.id_path(*entity.words.values()) or ""
        if other and "." not in other + path and (other not in facts.fields or (path == own and split_key(other)[0])):
            spelled[path] = other
        else:
            lacks[missing] = None
    listing.returns.fields, listing.returns.lacks = spelled or None, list(lacks) or None


def keep_listed_names(listings: list[Listing], entities: dict[str, EntityFacts]) -> None:
    """A name that no list shows would cost a read of each row, so it serves only where there is no other."""
    shown: dict[str, set[str]] = {}
    for each in listings:
        if each.returns.covers in ("all", "matches"):
            lacks = each.returns.lacks or ()
            names = entities[each.entity.name].name or ()
            paths = {name: re.findall(r"\{(.+?)\}", name) or [name] for name in names}
            listed = [
                name
                for name in names
                if not any(f"{path}.".startswith(f"{top}.") for path in paths[name] for top in lacks)
            ]
            shown.setdefault(each.entity.name, set()).update(listed)
    for entity, listed_names in shown.items():
        facts = entities[entity]
        facts.name = [name for name in facts.name or () if name in listed_names] or facts.name


def signed_in_user(listings: list[Listing], entities: Entities) -> str | None:
    """The name of the tool that returns the caller."""
    found = []
    for each in listings:
        route, tool = each.route, each.route.tool
        if route.reads and not each.rows.many and each.rows.is_main and not tool.parameters.get("required"):
            said = [word for word in route.said if word not in lexicon.SELF and singular(word) not in _VERBS]
            rest = _without(said, [*each.entity.words.values(), ("user",), ("profile",)])
            is_person = each.entity is entities.person() or each.entity.noun[-1] in (*lexicon.PEOPLE, "profile")
            if (route.collection.own and not rest) or (is_person and _OWN.search(_headline(route))):
                found.append((not is_person, len(rest), len(said), tool.name))
    return min(found)[-1] if found else None


def _entities_in(route: Route, rows: Rows, entities: Entities) -> list[tuple[Entity, Returns]]:
    if mixed := _mixed(route, rows, entities):
        return mixed
    if (entity := entities.of_rows.get(rows)) is None or rows.at.count("[]") > 1:
        return []
    given = reaching(route.tool, rows.at) or _selector(route, entity, rows)
    return [(entity, Returns(entity=entity.name, at=rows.at, given=given or None))]


def _mixed(route: Route, rows: Rows, entities: Entities) -> list[tuple[Entity, Returns]]:
    """A list of several entities, which a member of each row or an argument tells apart."""
    known = entities.of_rows.get(rows)
    if not route.reads or (known and known.home and known.home.picks):
        return []
    path, values = rows.kinds
    choices: list[tuple[str, list[str]]] = [(name, _choices(schema)) for name, schema in _type_parameters(route)]
    is_general = not route.collection.noun or known is None or not known.is_called(route.collection.noun)
    for name, kinds in [("", values), *(choices if is_general and rows.is_main else ())]:
        named = [
            (kind, found[0]) for kind in kinds if len(found := entities.called(nouns(kind), route.collection)) == 1
        ]
        named = [(kind, entity) for kind, entity in named if entity is not known]
        if len(named) > 1 and 2 * len(named) >= len(kinds) and (name or is_general or len(named) == len(kinds)):
            parameter = next((each for each, offered in choices if {*offered} >= {kind for kind, _ in named}), "")
            return [
                (
                    entity,
                    Returns(
                        entity=entity.name,
                        at=rows.at,
                        when={path: kind} if kind in values else None,
                        given=_given(route, parameter, kind),
                    ),
                )
                for kind, entity in named
            ]
    return []


def _type_parameters(route: Route) -> list[tuple[str, Json]]:
    properties = route.tool.parameters["properties"].items()
    return [(name, schema) for name, schema in properties if nouns(name)[-1:] in (("type",), ("kind",), ("entity",))]


def _choices(schema: Json) -> list[str]:
    return [value for value in schema.get("items", schema).get("enum", ()) if isinstance(value, str)]


def _given(route: Route, name: str, kind: str) -> Json | None:
    return {name: [kind] if "items" in route.tool.parameters["properties"][name] else kind} if name else None


def _selector(route: Route, entity: Entity, rows: Rows) -> Json | None:
    """The argument that makes a search with a list for each entity fill this one."""
    kinds = ((name, kind) for name, schema in _type_parameters(route) for kind in _choices(schema))
    return next(
        (_given(route, name, kind) for name, kind in kinds if not rows.is_main and entity.is_called(nouns(kind))), None
    )


def _cover(listing: Listing, taken: list[Entity], key: Slot | None) -> None:
    """`key` is the argument by which the tool picks rows of this very entity."""
    route, rows, returns = listing.route, listing.rows, listing.returns
    is_picked = rows is route.items and (
        route.at_item or (key is not None and listing.entity.is_called(route.collection.noun))
    )
    if route.at_item and rows.is_main and not rows.label and listing.entity is taken[-1] and route.picks[-1].parameters:
        is_picked = is_picked or split_key(route.picks[-1].parameters[-1])[1] == "id"  # a list of one
    if is_picked and key and key.is_list:
        returns.covers = "some"
    elif not route.reads:
        returns.covers = "some" if rows.many and not is_picked and not route.creates else "one"
    elif is_picked:
        returns.covers = "one"
    elif rows.many:
        returns.covers, returns.as_ = "all", _list_name(listing, taken)
        _read_description(listing, taken)
    elif "search" not in route.said:
        returns.covers, returns.as_, returns.own = "one", _list_name(listing, taken), route.collection.own or None


def _list_name(listing: Listing, taken: list[Entity]) -> str | None:
    """The words of a tool's path or name that say more than which entity it lists."""
    route, rows, entity = listing.route, listing.rows, listing.entity
    collection, said = route.collection, route.said
    if rows.is_main and entity.is_called(nouns(route.tool.operation)):
        return None
    if not rows.is_main and (listing.holder or not entity.is_called(rows.label)):
        said = list(rows.label)
    elif route.at_item:
        said = list(collection.noun)
    elif not route.tool.metadata.openapi:  # `acme_list_orders`
        verb = next((at for at, word in enumerate(said) if word in ACTION_OF), 0)
        said = said if verb == len(said) - 1 else said[verb:]
    known = [*entity.words.values(), *(noun for each in taken if each is not entity for noun in each.words.values())]
    known += [entity.noun[-1:], *[("user",)] * collection.own]
    home = entity.home
    if home is collection and collection.picks and lexicon.SUBSETS.isdisjoint(collection.noun):
        known.append(collection.noun)
    while home and (home.picks or home is collection):
        known += [(word,) for word in home.prefix if word not in lexicon.SUBSETS]
        home = home.parent
    known += [entity.noun[:-1]] if entity.noun[-1] in ("item", "entry") else []  # the lines of an invoice
    rest = _without(said, known)
    if not rest and not rows.is_main and not listing.holder:  # one of several lists, which may be there for reference
        rest = _without(route.said, known)
    is_bare = not route.tool.parameters.get("required") and len(route.tool.parameters["properties"]) < 2
    rest += [word for word in _without(route.condition, known) if word in lexicon.SUBSETS or is_bare]
    silent = lexicon.SELF | _VERBS | (lexicon.NEUTRAL - lexicon.SUBSETS) | {"service", "info", "details"}
    rest = [word for word in rest if word not in silent]
    if not rest and route.picks and taken[-1:] == [entity] and rows.many and rows.is_main:
        rest = [word for word in said if word not in silent]  # the folders of a folder
    return "_".join(rest) or None


def _without(said: list[str], known: list[Noun]) -> list[str]:
    """The words that are left when each of the known nouns is taken out."""
    names, rest, at = {"".join(noun) for noun in known}, [], 0
    while at < len(said):
        end = next((end for end in range(len(said), at, -1) if "".join(map(singular, said[at:end])) in names), None)
        rest += [] if end else [said[at]]
        at = end or at + 1
    return rest


def _headline(route: Route) -> str:
    return first_sentence(route.tool.summary or route.tool.description).lower()


def _read_description(listing: Listing, taken: list[Entity]) -> None:
    """Narrow a list's coverage by what its tool says of it."""
    route, returns, tool = listing.route, listing.returns, listing.route.tool
    returns.own = route.collection.own or None
    if holder := listing.holder:
        if not (taken or returns.own or route.tool.parameters.get("required")) and route.tool.parameters["properties"]:
            returns.covers = "some"  # of whichever row its optional arguments pick
        elif not returns.given and _may_be_shortened(listing.rows, holder, tool):
            returns.covers, listing.doubt = "some", "a list inside a row may be shortened"
        return
    headline, prose = _headline(route), plain(tool.description.removeprefix(tool.summary), 400).lower()
    opening, parameters = first_sentence(prose), tool.parameters["properties"]
    texts = [name for name in parameters if canonical(name) in lexicon.SEARCH_TEXT]
    is_search = "search" in route.said or headline.startswith("search")
    if any(name in tool.parameters.get("required", ()) for name in texts) or (is_search and texts):
        returns.covers = "matches"
    has_person = any(each.noun[-1] in lexicon.PEOPLE for each in taken)
    if not has_person and any(_OWN.search(each) and not _VISIBLE.search(each) for each in (headline, opening)):
        returns.own = True
    returns.as_ = returns.as_ or _subset(headline, listing) or _subset(opening, listing)
    prose = f"{headline} {prose}"
    if not lexicon.RANKED.isdisjoint(nouns(returns.as_ or "")) or (returns.covers == "matches" and "relevan" in prose):
        returns.order = "rank"
    elif "updat" not in prose and not any(
        "default" in each for name, each in parameters.items() if "sort" in name.lower()
    ):
        returns.order = (
            "-created" if _NEWEST_FIRST.search(prose) else "created" if _OLDEST_FIRST.search(prose) else None
        )
    cut = _CUT.search(f"{headline} {opening}") or _ONLY_SOME.search(prose)
    if returns.covers == "all" and not returns.as_ and cut and not _is_paged_so(cut[0], parameters):
        returns.covers, listing.doubt = "some", f'its description says "{cut[0]}"'


def _is_paged_so(said: str, parameters: Json) -> bool:
    """ "Only the first 100" describes a page where the tool takes a page or a cursor."""
    return "first" in said and any(
        not {"page", "cursor", "offset", "skip"}.isdisjoint(nouns(name)) for name in parameters
    )


def _may_be_shortened(rows: Rows, holder: Rows, tool: ToolSchema) -> bool:
    """A list inside a row may be a preview, as a count beside it, an envelope or its own description shows."""
    stem = "".join(rows.label)
    counts = {stem + "count", "number" + stem, "total" + stem, stem + "total", "hasmore" + stem, stem + "truncated"}
    _, schema = holder.members.get(stem, ("", {}))
    said = {*nouns(schema.get("description", "")), *rows.label}
    is_page = "items" not in schema or tool.metadata.graphql is not None
    return bool(counts & holder.shape or said & lexicon.SHORTENED or is_page)


def _subset(sentence: str, listing: Listing) -> str | None:
    """The word in "List recent files" that narrows the list, unless a parameter can lift it."""
    said, entity = words(sentence), listing.entity
    at = next(
        (at for at, word in enumerate(said) if any(singular(word) == noun[-1] for noun in entity.words.values())), 0
    )
    before = said[max(0, at - 4) : at]
    after = (
        said[at + 1 : at + 5] if said[at + 1 : at + 3] in (["that", "are"], ["which", "are"], ["that", "were"]) else []
    )
    if not {"and", "or", "including"}.isdisjoint(before + after):
        return None
    offered = " ".join(
        f"{name} {schema.get('enum', '')} {schema.get('default', '')}"
        for name, schema in listing.route.tool.parameters["properties"].items()
    ).lower()
    own = {word for noun in entity.words.values() for word in noun}
    found = [
        word
        for word in before + after
        if word in lexicon.SUBSETS and word not in STOP_WORDS | own and word not in offered
    ]
    if not {"status", "state", "visibility", *found} & entity.shape and entity.home is listing.route.collection:
        found = [word for word in found if word not in lexicon.USUAL_STATES]  # its rows know no other
    return found[0].removesuffix("ly") if found else None


def _compare(lists: list[Listing], taken: dict[Route, list[Entity]]) -> list[Listing]:
    """Settle what depends on an entity's other lists. Returns the lists inside rows that these make needless."""

    def plain_lists() -> list[Listing]:
        return [each for each in lists if each.returns.covers == "all" and not (each.returns.as_ or each.returns.own)]

    has_tool = any(each.rows.is_main and each.returns.covers == "all" and not each.returns.as_ for each in lists)
    spare = [each for each in lists if has_tool and each.holder and not each.returns.given]
    lists = [each for each in lists if not any(each is other for other in spare)]
    for each in lists:
        route, returns = each.route, each.returns
        others = [other for other in plain_lists() if other is not each]
        rivals = [other for other in others if taken[other.route] == taken[route]]
        needs_text = any(canonical(name) in lexicon.SEARCH_TEXT for name in route.tool.parameters.get("required", ()))
        if (
            returns.covers == "matches"
            and not (needs_text or rivals or returns.given or returns.when)
            and each.rows.is_main
        ):
            returns.covers = "all"  # a search that needs no text lists everything
        elif returns.covers == "all" and others and not taken[route] and _needs_a_filter(route.tool):
            returns.covers, each.doubt = "some", "it needs one of its optional filters"
    has_plain = bool(plain_lists())
    for each in lists:
        if each.returns.own and not each.returns.as_ and has_plain:
            each.returns.as_ = "mine"
        elif each.returns.as_ and not has_plain and each.returns.covers == "all" and not taken[each.route]:
            each.doubt = f"it is named for the {each.returns.as_.replace('_', ' ')} ones"
    return spare


def _needs_a_filter(tool: ToolSchema) -> bool:
    texts = (tool.description, *(each.get("description", "") for each in tool.parameters["properties"].values()))
    return not tool.parameters.get("required") and any(_MUST.search(text) for text in texts)


def _missing(schema: Json, path: str) -> str | None:
    """The start of a path, up to the first member that the schema lacks. An object of unknown shape lacks none."""
    at = 0
    while members := schema.get("properties"):
        if path[at:].removesuffix("[]") in members:  # a name may hold a dot
            return None
        step = path[at:].partition(".")[0]
        if (name := step.replace("[]", "")) not in members:
            return path[: at + len(name)] if "." in path[at:] else path
        schema, at = members[name], at + len(step) + 1
        while "items" in schema:
            schema = schema["items"]
    return None
