"""The steps from traces to edges: suggest, try in shadow, promote, revert."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

from pydantic import BaseModel

from toolpath.lab.cases import Cases, read_cases
from toolpath.lab.report import BaselineComparison, LabReport
from toolpath.learning.lessons import Lesson, lessons_in
from toolpath.session import Sessions
from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import learn

log = logging.getLogger(__name__)


class ShadowReport(BaseModel):
    """`comparison` is of the catalog with the validated lessons against the catalog as it is."""

    validated: list[str]
    rejected: list[str]
    comparison: BaselineComparison


class Learning:
    """A catalog's lessons. None changes a result until it is promoted."""

    def __init__(self, sessions: Sessions, evaluate: Callable[[Sessions, Cases], LabReport]) -> None:
        self._sessions = sessions
        self._evaluate = evaluate

    def lessons(self) -> list[Lesson]:
        """Every lesson, with the suggestions that the latest traces support."""
        traces, baseline = self._sessions.read(lambda session: (learn.traces(session.reader), session.state.baseline))
        stored = {lesson.id: lesson.successes for lesson in self._stored()}
        news = [
            (lesson.model_dump(), vector)
            for lesson, vector in lessons_in(traces, baseline)
            if stored.get(lesson.id) != lesson.successes
        ]
        if news:
            self._sessions.write(lambda writer: learn.suggest(writer, suggestions=news))
        return self._stored()

    def shadow(self, cases: Cases, ids: Iterable[str] | None = None) -> ShadowReport:
        """Score cases with and without lessons. Those under which no case gets worse are validated."""
        labelled = read_cases(cases)
        pending = [lesson.id for lesson in self._chosen(ids) if lesson.status != "promoted"]

        def with_lessons(active: list[str]) -> LabReport:
            return self._evaluate(replace(self._sessions, shadow=active), labelled)

        before, validated = with_lessons([]), pending
        comparison = with_lessons(pending).compare(before)
        if comparison.regressed:  # find the ones to blame
            validated, comparison = [], before.compare(before)
            for lesson in pending:
                if not (trial := with_lessons([*validated, lesson]).compare(before)).regressed:
                    validated, comparison = [*validated, lesson], trial
        rejected = [lesson for lesson in pending if lesson not in validated]
        self._set(validated, "validated")
        self._set(rejected, "rejected")
        return ShadowReport(validated=validated, rejected=rejected, comparison=comparison)

    def promote(self, ids: Iterable[str] | None = None) -> list[str]:
        """Put validated lessons into effect: these, or all of them."""
        lessons = self._chosen(ids)
        unproven = [lesson.id for lesson in lessons if lesson.status not in ("validated", "promoted")]
        if ids is not None and unproven:
            raise InputError(f"Lesson {unproven[0]} is not validated. Try it in shadow mode first.")
        return self._set([lesson.id for lesson in lessons if lesson.status == "validated"], "promoted")

    def revert(self, ids: Iterable[str] | None = None) -> list[str]:
        """Undo the promotion of these lessons, or of all."""
        return self._set([lesson.id for lesson in self._chosen(ids) if lesson.status == "promoted"], "reverted")

    def _stored(self) -> list[Lesson]:
        return [Lesson(**row) for row in self._sessions.read(lambda session: learn.lessons(session.reader))]

    def _chosen(self, ids: Iterable[str] | None) -> list[Lesson]:
        lessons = {lesson.id: lesson for lesson in self.lessons()}
        if ids is None:
            return list(lessons.values())
        try:
            return [lessons[each] for each in ([ids] if isinstance(ids, str) else ids)]
        except KeyError as error:
            raise NotFoundError(f"There is no lesson {error}.") from None

    def _set(self, ids: list[str], status: learn.Status) -> list[str]:
        if ids:
            self._sessions.write(lambda writer: learn.set_status(writer, ids=ids, status=status))
            log.info("Lessons now %s: %s", status, ", ".join(ids))
        return ids
