"""What each tool returns, and how much of the entity its rows cover."""

import re
from dataclasses import dataclass

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.identifiers import own_id
from toolpath_ingest.inference.names import Noun, split_key
from toolpath_ingest.inference.routes import Route
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.model import Json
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
    r"\b(only the (\w+ )?(first|last|latest|newest|top|most)|the (\d+|ten|five|twenty) (most|latest|newest|last)"
    r"|(last|past) \d+ (hour|day|week|month)s|not (a |the )?(complete|full|exhaustive))"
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


def listings_of(routes: list[Route], entities: Entities, taken: dict[Route, list[Entity]]) -> list[Listing]:
    """`taken` has the entities whose keys each tool requires."""
    found = [each for route in routes for rows in route.rows for each in _listings(route, rows, entities, taken[route])]
    by_entity: dict[Entity, list[Listing]] = {}
    for each in found:
        if each.rows.many and each.route.reads and each.returns.covers != "one":
            by_entity.setdefault(each.entity, []).append(each)
    for lists in by_entity.values():
        _compare(lists, taken)
    return found


def add_spellings(listing: Listing, facts: EntityFacts) -> None:
    """Say which of the entity's fields these rows lack, and which they spell otherwise."""
    entity, rows = listing.entity, listing.rows
    spelled: dict[str, str] = {}
    lacks: dict[str, None] = {}
    for path, field in facts.fields.items():
        if field.last_segment_of or not (missing := _missing(rows.schema, path)):
            continue
        other = rows.members.get(canonical(path), ("",))[0] if missing == path and "." not in path else ""
        if path == own_id(entity) or (path in entity.declared and split_key(path)[1] == "id"):
            other = rows.id_path(*entity.words.values()) or ""
        if other and "." not in other and (other not in facts.fields or split_key(other)[1] == "id"):
            spelled[path] = other
        else:
            lacks[missing] = None
    listing.returns.fields, listing.returns.lacks = spelled or None, list(lacks) or None


def signed_in_user(listings: list[Listing], entities: Entities, taken: dict[Route, list[Entity]]) -> str | None:
    """The name of the tool that returns the caller."""
    found = []
    for each in listings:
        route, tool = each.route, each.route.tool
        if route.reads and not each.rows.many and each.rows.is_main and not tool.parameters.get("required"):
            rest = [word for word in map(singular, route.said) if word not in lexicon.SELF | _VERBS]
            is_person = each.entity is entities.person() or each.entity.noun[-1] in (*lexicon.PEOPLE, "profile")
            is_own = route.collection.own or bool(_OWN.search(_headline(route))) or rest == ["user"]
            if is_own and (not rest or (is_person and len(rest) == 1)):
                found.append((not is_person, len(rest), tool.name))
    return min(found)[2] if found else None


def _listings(route: Route, rows: Rows, entities: Entities, taken: list[Entity]) -> list[Listing]:
    if mixed := _mixed(route, rows, entities):
        return [_covering(route, rows, entity, returns, taken) for entity, returns in mixed]
    if (entity := entities.of_rows.get(rows)) is None or rows.at.count("[]") > 1:
        return []
    given = reaching(route.tool, rows.at) or _selector(route, entity, rows)
    return [_covering(route, rows, entity, Returns(entity=entity.name, at=rows.at, given=given or None), taken)]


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


def _covering(route: Route, rows: Rows, entity: Entity, returns: Returns, taken: list[Entity]) -> Listing:
    listing = Listing(route, rows, entity, returns)
    is_picked = rows is route.items and (
        route.at_item
        or (
            entity in taken
            and not route.picks
            and not route.collection.prefix
            and entity.is_called(route.collection.noun)
        )
    )
    if not route.reads:
        returns.covers = "some" if rows.many and not is_picked else "one"
    elif is_picked or not rows.many:
        returns.covers = "one"
        if not is_picked:
            returns.as_ = _list_name(route, rows, entity, taken)
            returns.own = route.collection.own or None
    else:
        returns.covers, returns.as_ = "all", _list_name(route, rows, entity, taken)
        _read_description(listing, taken)
    return listing


def _list_name(route: Route, rows: Rows, entity: Entity, taken: list[Entity]) -> str | None:
    """The words of a tool's path or name that say more than which entity it lists."""
    collection, home = route.collection, entity.home
    said = [word for word in route.said if word not in lexicon.SELF and singular(word) not in _VERBS]
    is_inside = any(not other.many and other is not rows and other.is_main for other in route.rows)
    if not rows.is_main and not entity.is_called(rows.label):
        said = list(rows.label)
    elif is_inside:
        said = []
    elif route.at_item:
        said = list(collection.noun)
    if collection.own and said[:1] in (["user"], ["users"]):
        said = said[1:]
    known = [
        *entity.words.values(),
        entity.noun[-1:],
        *(noun for each in taken if each is not entity for noun in each.words.values()),
    ]
    if (home and home.picks) or home is collection:
        known += [(word,) for word in home.prefix if word not in lexicon.SUBSETS] if home else []
    if home is collection and collection.picks:
        known.append(collection.noun if lexicon.SUBSETS.isdisjoint(collection.noun) else ())
    rest = _without([word for word in said if word not in lexicon.NEUTRAL - lexicon.SUBSETS], known)
    if not route.tool.metadata.openapi:  # `acme_list_orders`
        verb = next((at for at, word in enumerate(route.said) if word in ACTION_OF), 0)
        rest = [word for word in rest if word not in route.said[:verb] or word in lexicon.SUBSETS]
    rest += [word for word in route.condition if word in lexicon.SUBSETS]
    if not rest and entity in taken and rows.many and rows.is_main and route.picks:
        return "_".join(said) or None  # the folders of a folder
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
    route, rows, returns, tool = listing.route, listing.rows, listing.returns, listing.route.tool
    headline, prose = _headline(route), plain(f"{tool.summary}. {tool.description}", 600).lower()
    holder = next((other for other in route.rows if other.is_main and not other.many and other is not rows), None)
    if holder and not returns.given:
        return _read_embedded(listing, holder)
    texts = [name for name in tool.parameters["properties"] if canonical(name) in lexicon.SEARCH_TEXT]
    is_search = not lexicon.SEARCHING.isdisjoint(route.said) or headline.startswith("search")
    if any(name in tool.parameters.get("required", ()) for name in texts) or (is_search and texts and not holder):
        returns.covers = "matches"
    opening = first_sentence(tool.description).lower()
    is_own = any(_OWN.search(each) and not _VISIBLE.search(each) for each in (headline, opening))
    if route.collection.own or (is_own and not taken and not holder):
        returns.own = True
    if holder:
        return None
    returns.as_ = returns.as_ or _subset(headline, listing) or _subset(opening, listing)
    if not lexicon.RANKED.isdisjoint(nouns(returns.as_ or "")) or (returns.covers == "matches" and "relevan" in prose):
        returns.order = "rank"
    elif (
        not any("sort" in name.lower() or "order" in name.lower() for name in tool.parameters["properties"])
        and "updat" not in prose
    ):
        returns.order = (
            "-created" if _NEWEST_FIRST.search(prose) else "created" if _OLDEST_FIRST.search(prose) else None
        )
    if returns.covers == "all" and not returns.as_ and (cut := _CUT.search(prose)):
        returns.covers, listing.doubt = "some", f'its description says "{cut[0]}"'
    return None


def _read_embedded(listing: Listing, holder: Rows) -> None:
    """A list inside a row may be shortened, as a count beside it or its own description shows."""
    stem = "".join(listing.rows.label)
    counts = {stem + "count", "number" + stem, "total" + stem, stem + "total", "hasmore" + stem, stem + "truncated"}
    _, schema = holder.members.get(stem, ("", {}))
    said = {*nouns(schema.get("description", "")), *listing.rows.label}
    is_page = "properties" in schema and not listing.route.tool.metadata.graphql
    if counts & holder.shape or said & lexicon.SHORTENED or is_page or listing.route.tool.metadata.graphql:
        listing.returns.covers, listing.doubt = "some", "a list inside a row may be shortened"
    listing.returns.own = listing.route.collection.own or None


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
    return found[0].removesuffix("ly") if found else None


def _compare(lists: list[Listing], taken: dict[Route, list[Entity]]) -> None:
    """Settle what depends on an entity's other lists."""

    def plain_lists() -> list[Listing]:
        return [
            each for each in lists if each.returns.covers == "all" and not each.returns.as_ and not each.returns.own
        ]

    for each in lists:
        route, required = each.route, each.route.tool.parameters.get("required", ())
        rivals = [other for other in plain_lists() if other is not each and taken[other.route] == taken[route]]
        is_embedded = not each.rows.is_main and not each.returns.given
        if (
            is_embedded
            and each.returns.covers == "all"
            and not each.returns.as_
            and any(other.rows.is_main for other in rivals)
        ):
            each.returns.covers = "some"
        # A search that needs no text lists everything.
        needs_text = any(canonical(name) in lexicon.SEARCH_TEXT for name in required)
        if (
            each.returns.covers == "matches"
            and not needs_text
            and not rivals
            and each.rows.is_main
            and not each.returns.given
            and not each.returns.when
        ):
            each.returns.covers = "all"
    has_plain = bool(plain_lists())
    for each in lists:
        if each.returns.own and not each.returns.as_ and has_plain:
            each.returns.as_ = "mine"
        elif each.returns.as_ and not has_plain and each.returns.covers == "all" and not taken[each.route]:
            each.doubt = f"its name says that it lists only the {each.returns.as_.replace('_', ' ')} ones"
        elif has_plain and not each.rows.is_main:
            each.doubt = None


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
