"""Lookups that no edge leads to. A chat message goes by its timestamp, which ingest takes for no key."""

from collections.abc import Iterator
from dataclasses import replace

from toolpath.planning.lookups import Contract, Lookup, Lookups
from toolpath.planning.matching import SYNONYM, kind_fit
from toolpath.planning.sources import Wish
from toolpath.reading.synonyms import rewordings
from toolpath.reading.vocabulary import are_same_field, stems
from toolpath.weights.planning import UNLINKED_CONFIDENCE
from toolpath_ingest.inference.names import ID_WORDS, Noun, name_words, title_noun
from toolpath_ingest.inference.results import ResultObject, objects_in
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.text.words import nouns


def unlinked_lookups(lookups: Lookups, wish: Wish) -> list[Lookup]:
    """Each list of things that are called as the find calls them, with the member that the parameter must mean."""
    found = []
    for contract, closeness in lookups.speaking_of(wish.need.source, wish.find):
        for entity, item in _listed(contract, wish.find.kind):
            if path := _passed_member(wish, item, contract):
                field = f"{entity}.{'_'.join(name_words(path.rpartition('.')[2]))}"
                found.append(Lookup(contract, "produces", path, field, UNLINKED_CONFIDENCE, "name", closeness))
    return found


def within_the_call(wish: Wish, offered: list[Lookup]) -> Wish:
    """No address says what such a thing lies in, so it is in whichever of the call's things its lists take."""
    if wish.need.is_key:
        return wish
    taken = {need.key for each in offered for need in each.contract.needs if need.is_key}
    scope = [need.field for need in wish.consumer.needs if need.key in taken and need.key in wish.scope]
    return replace(wish, need=replace(wish.need, scope=tuple(dict.fromkeys(scope))))


def _listed(contract: Contract, kind: str) -> Iterator[tuple[str, ResultObject]]:
    resource = nouns(contract.tool.metadata.ai_metadata.resource)
    for item in objects_in(contract.tool.output_schema, resource):
        if item.path.endswith("[]") and item.path.count("[]") == 1 and not item.is_in_a_thing:
            names = [item.key or resource, title_noun(item.title)]
            fitting = ("_".join(name) for name in names if kind_fit(kind, " ".join(name)) >= SYNONYM)
            if entity := next(fitting, None):
                yield entity, item


def _passed_member(wish: Wish, item: ResultObject, contract: Contract) -> str | None:
    """A key that ingest gave to another field is the wrong one, unless it is spelled just as the parameter is."""
    need = wish.need
    plain = {name: path for name, (path, schema) in item.members.items() if main_type(schema) != "object"}
    parameter = need.place.replace("[]", "").rpartition(".")[2]
    if need.is_key and not (len(name_words(parameter)) > 1 and name_words(parameter) in plain):
        taken = {each.path for each in contract.outputs if each.field != need.field}
        plain = {name: path for name, path in plain.items() if path not in taken}
    said = wish.find.get or parameter
    spellings = [stems(each) for each in (said, *rewordings(said))]
    wanted = [name for each in spellings for name in plain if are_same_field(stems(" ".join(name)), each)]
    wanted += [] if wish.must_say else _own_keys(wish, name_words(parameter))
    paths = [plain[name] for name in wanted if name in plain]
    return next(iter(paths or (plain.values() if wish.find.get else ())), None)


def _own_keys(wish: Wish, parameter: Noun) -> list[Noun]:
    """A `size` takes a size's key, and a `size_slug` its slug. A `from` takes a phone number's `phone_number`."""
    ids: list[Noun] = [(word,) for word in ID_WORDS]
    if wish.find.get or kind_fit(wish.find.kind, " ".join(parameter)) >= SYNONYM:
        return [*ids, ("slug",), ("code",), ("key",), ("name",)]
    if wish.need.is_key or kind_fit(wish.find.kind, " ".join(parameter[:-1])) >= SYNONYM:
        return [parameter[-1:], *(ids if parameter[-1:] in ids else [("title",)] * (parameter[-1:] == ("name",)))]
    return [nouns(wish.find.kind)]
