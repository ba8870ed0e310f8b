"""Runs a study: writes the briefs, gets their answers from a model or a folder, and saves the map file."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from toolpath.learning.studying.briefs import Brief, briefs_of, instructions
from toolpath.learning.studying.file import StudyFile
from toolpath.reading.model.chat import Chat, Reader
from toolpath.session import Sessions
from toolpath_cypher.errors import InputError, ModelError
from toolpath_cypher.progress import Progress
from toolpath_ingest.documents.parsing import read_text
from toolpath_ingest.documents.saving import save_text
from toolpath_ingest.graph.curation.showing import shown_maps
from toolpath_ingest.graph.rows.terms import estimate_tokens
from toolpath_ingest.graph.stored import source_names

_SIZES = (20, 5)  # tools in a brief, and in one that is asked again since it or its answer was too long
_AT_ONCE = 4
_TOO_LONG = (400, 413)
_BUSY = (429, 500, 502, 503, 504, 529)
_PAUSES = (5.0, 20.0, 60.0)  # seconds. Providers limit tokens by the minute, and their clients retry twice at most
_LONGEST_PAUSE = 120.0
_ANSWER_TOKENS = 80  # for each tool
_HANDING_IN = """# Hand it in

Write the YAML to `{name}.yaml`, beside this file. Then run `toolpath study --brief` on this folder again, with
`--out {out}`. That checks each answer, names its faults, and adds the sound ones to that file. Mend an
answer until it has no fault. `toolpath apply --dry-run` on the file shows what would change. A person applies it.
"""


class StudyReport(BaseModel):
    file: str
    tools: int = 0  # those that were new or changed
    tokens: int = 0  # an estimate, of all questions and answers
    answered: list[str] = []  # the briefs whose answers are now in the file
    waiting: list[str] = []
    faults: dict[str, list[str]] = {}  # what was left out, by brief
    offered_reads: list[str] = []  # tools that the model calls reads, which only a person may state


def study(
    sessions: Sessions, out: Path, source: str | None, reader: "Reader | None", folder: Path | None, *, dry_run: bool
) -> StudyReport:
    if reader is None and folder is None and not dry_run:
        raise InputError("A study needs a reader, or a folder for its briefs.")

    sessions.read(lambda session: source_names(session.reader, source))  # refuses an unknown one
    shown = sessions.store.read(partial(shown_maps, source=None, stated_only=True))
    drafts = {name: each.draft for name, each in shown.items()}
    file = StudyFile(sessions, out, drafts, {name: each.document() for name, each in shown.items()})
    entities = {
        f"{name}/{key}": each for name, draft in drafts.items() for key, each in draft.merged.map.entities.items()
    }
    studied = [draft for name, draft in drafts.items() if source in (None, name)]

    def unanswered(size: int) -> list[Brief]:
        return [brief for draft in studied for brief in briefs_of(draft, entities, file.studied, size)]

    briefs = unanswered(_SIZES[0])
    report = StudyReport(file=str(out), tools=sum(len(brief.digests) for brief in briefs))
    asked = [instructions() + brief.text for brief in briefs]
    report.tokens = estimate_tokens({"": asked}) + _ANSWER_TOKENS * report.tools if briefs else 0
    if folder is not None and not dry_run:
        _collect(briefs, folder, file, report)
    elif reader is not None and not dry_run and _ask(briefs, reader, file, report, sessions.progress):
        again = {brief.name for brief in briefs if file.studied.isdisjoint(brief.digests.values())}
        report.faults = {name: faults for name, faults in report.faults.items() if name not in again}
        _ask(unanswered(_SIZES[1]), reader, file, report, sessions.progress)
    report.answered = [brief.name for brief in briefs if file.studied >= {*brief.digests.values()}]
    report.waiting = [brief.name for brief in briefs if brief.name not in report.answered]
    report.offered_reads = sorted(file.offered_reads)
    return report


def _collect(briefs: list[Brief], folder: Path, file: StudyFile, report: StudyReport) -> None:
    for brief in briefs:
        answer, handing_in = folder / f"{brief.name}.yaml", _HANDING_IN.format(name=brief.name, out=report.file)
        save_text(f"{instructions()}\n{handing_in}\n{brief.text}\n", answer.with_suffix(".md"), parents=True)
        if answer.exists() and (faults := file.add(brief, read_text(answer), in_part=False)):
            report.faults[brief.name] = faults


def _ask(briefs: list[Brief], reader: Reader, file: StudyFile, report: StudyReport, progress: Progress) -> bool:
    """Saves each answer as it comes, so that a study can resume. Returns whether a brief was too long."""
    stop, is_too_long = threading.Event(), False

    def ask(brief: Brief) -> str | ModelError | None:
        """Returns the answer or the error, or None if the study has stopped."""
        for pause in (*_PAUSES, None):
            if stop.is_set():
                break
            chat = Chat(reader, instructions())
            try:
                answer = chat.say(brief.text)
            except ModelError as error:
                if pause is None or _status(error) not in _BUSY:
                    return error
                stop.wait(max(pause, min(getattr(error.__cause__, "retry_after", None) or 0, _LONGEST_PAUSE)))
                continue
            with contextlib.suppress(ModelError):  # the sound part of the first answer is paid for
                if faults := file.faults_in(brief, answer):
                    return chat.say("\n".join(["Send the whole YAML again, without these faults:", *faults]))
            return answer
        return None

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        pending = {pool.submit(ask, brief): brief for brief in briefs}
        for done, future in enumerate(as_completed(pending), 1):
            brief, answer = pending[future], future.result()
            if isinstance(answer, str) and (faults := file.add(brief, answer, in_part=True)):
                report.faults[brief.name] = faults
            elif isinstance(answer, ModelError) and not stop.is_set():
                report.faults[brief.name] = [str(answer)]
                # An answer that was cut off or too slow has no cause. A bad key would fail each other brief too.
                if answer.__cause__ is None or _status(answer) in _TOO_LONG:
                    is_too_long = True
                else:
                    stop.set()
                    report.faults[brief.name].append("The study stopped here. Run it again to go on.")
            progress("Studying", done, len(briefs))
        return is_too_long and not stop.is_set()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _status(error: ModelError) -> int | None:
    return getattr(error.__cause__, "status_code", None)
