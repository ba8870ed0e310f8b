"""Retrieval: the tools for one phrase or several, with what they need."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from toolpath.search.boosts import boosts_for
from toolpath.search.budget import Budget, within
from toolpath.search.clauses import parts_of
from toolpath.search.hits import Evidence as Evidence
from toolpath.search.hits import Hit as Hit
from toolpath.search.hits import Via as Via
from toolpath.search.hits import hit_of
from toolpath.search.probes import probes_of, tuning_of
from toolpath.search.spelling import translations, without_typos
from toolpath.search.wording import Wording, wording_of
from toolpath.session import Session
from toolpath.weights import finding as weights
from toolpath_cypher.queries import find
from toolpath_ingest.text.words import words

MAX_PHRASES = 20


@dataclass(frozen=True)
class _Answer:
    wordings: list[Wording]  # of the whole phrase, then of its parts
    found: list[find.Found]
    related: list[find.Related]


def search(session: Session, phrases: Sequence[str], budget: Budget) -> list[Hit]:
    rows = budget.tools if budget.tokens is None else budget.tools * weights.BUDGET_SPARES
    answers = [_answer(session, phrase, rows) for phrase in dict.fromkeys(phrases) if words(phrase)]
    ranked, wordings = _in_turns(answers)
    if budget.tokens is None or not ranked:
        kept = ranked[: budget.tools]
    else:
        kept = within(budget, ranked, lambda names: _needs(session, answers[0].wordings[0], names))
    hits = [hit_of(found, wordings.get(found["tool"]["name"], answers[0].wordings)) for found in kept]
    _add_related(hits, answers)
    return sorted(hits, key=lambda hit: -hit.score)


def is_doubtful(hits: list[Hit]) -> bool:
    """Whether it is unlikely that any of these is the tool that was meant."""
    return sum(hit.score for hit in hits) < weights.LEAST_FIT


def _add_related(hits: list[Hit], answers: list[_Answer]) -> None:
    by_name = {hit.tool.name: hit for hit in hits}
    beside = {each["name"]: each["beside"] for answer in answers for each in answer.related}
    for name, hit in beside.items():
        if hit in by_name and name not in by_name:
            by_name[hit].related.append(name)


def _answer(session: Session, phrase: str, rows: int) -> _Answer:
    text = without_typos(session, phrase)
    if translated := translations(session, text):
        wordings = [wording_of(" ".join([*translated, text]))]  # the rules that divide a prompt know only English
    else:
        wordings = [wording_of(each) for each in [text, *parts_of(text)]]
    probes = probes_of(session, wordings, boosts_for(session, wordings[0]))
    answer = find.search(
        session.reader,
        tuning_of(session, rows),
        probes=probes,
        rows=rows,
        named=wordings[0].names_a_thing,
        indirect=wordings[0].names_an_owner,
    )
    return _Answer(wordings, answer["hits"], answer["related"])


def _in_turns(answers: list[_Answer]) -> tuple[list[find.Found], dict[str, list[Wording]]]:
    """Each phrase's best hit, then each one's second, and so on. Also, for each tool, what it was found by."""
    ranked: list[find.Found] = []
    wordings: dict[str, list[Wording]] = {}
    columns = [[(found, answer) for found in answer.found] for answer in answers]
    for found, answer in filter(None, chain.from_iterable(zip_longest(*columns))):
        if found["tool"]["name"] not in wordings:
            wordings[found["tool"]["name"]] = answer.wordings
            ranked.append(found)
    return ranked, wordings


def _needs(session: Session, wording: Wording, names: list[str]) -> list[find.Need]:
    (vector,) = session.vectors([wording.gist])
    tuning = tuning_of(session, len(names))
    return find.needs(
        session.reader, tuning, names=names, vector=vector, words=wording.words, named=wording.names_a_thing
    )
