"""A name of its own for each entity. Namesakes are told apart by their schema, their path or their document."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, pairwise

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.names import Noun, ends_alike
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, nouns


def name_entities(entities: Entities) -> None:
    namesakes: dict[str, list[Entity]] = {}
    for entity in entities.all:
        namesakes.setdefault("".join(entity.noun), []).append(entity)
    plain = {_foremost(group) for group in namesakes.values()}
    taken: set[str] = set()
    for entity in sorted(entities.all, key=lambda each: each not in plain):
        noun = entity.words["".join(entity.noun)]
        options = [noun] if entity in plain else _qualified(entity, noun, entities)
        chosen = next(option for option in options if "".join(option) not in taken)
        taken.add("".join(chosen))
        entity.name = "_".join(chosen)
        entities.call(entity, chosen)
    for entity in entities.all:
        if word := _usual_sequel(entity, entities):
            entities.call(entity, (*entity.noun, word))


def _usual_sequel(entity: Entity, entities: Entities) -> str | None:
    """The word that follows its noun in most of its tools' descriptions: `/tv` is about a "TV show"."""
    tools = [pick.tool for collection in entity.collections for pick in collection.picks]
    sequels: Counter[str] = Counter()
    for said in (nouns(first_sentence(tool.description)) for tool in tools if len(tools) > 2):
        sequels.update(after for word, after in pairwise((*said, "")) if word == entity.noun[-1])
    for word, times in sequels.most_common(1):
        is_noun = (
            word not in STOP_WORDS | lexicon.PREPOSITIONS
            and word not in lexicon.KEY_WORDS
            and not entities.called((word,))
        )
        if is_noun and times > 2 and 2 * times >= sequels.total() and word not in lexicon.GENERIC | lexicon.DECORATION:
            return word
    return None


def _foremost(namesakes: list[Entity]) -> Entity | None:
    """The one that keeps the bare noun, if any stands out."""
    found = [each for each in namesakes if each.home and each.home.picks] or namesakes
    found = [each for each in found if each.is_listed] or found
    roots = [each for each in found if not each.home or not (each.home.parent or each.home.prefix)]
    return found[0] if len(found) == 1 else next(iter(roots), None)


def _qualified(entity: Entity, noun: Noun, entities: Entities) -> Iterator[Noun]:
    yield from [each for each in entity.words.values() if len(each) > len(noun) and ends_alike(each, noun)]
    if home := entity.home:
        parents = [parent.noun for parent in entities.parents(entity)]
        whole_path = (*(word for parent in reversed(parents) for word in parent), *home.prefix)
        document = nouns(home.document.rpartition("/")[2].partition(".")[0])[-2:]
        qualifiers = (home.prefix[-1:], *parents[:1], home.prefix, whole_path, document)
        yield from ((*qualifier, *noun) for qualifier in qualifiers if qualifier)
    yield from ((*noun, str(number)) for number in count(2))
