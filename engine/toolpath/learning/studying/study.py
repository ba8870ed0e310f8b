"""A study from start to end: write the briefs, get their answers from a model or a folder, save the map file."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from pydantic import BaseModel

from toolpath.learning.studying.briefs import Brief, briefs_of, instructions
from toolpath.learning.studying.notebook import Notebook
from toolpath.reading.model.chat import Chat, Reader
from toolpath.session import Session, Sessions
from toolpath_cypher.errors import InputError, ModelError
from toolpath_ingest.documents.parsing import decode, read_file
from toolpath_ingest.documents.saving import save_text
from toolpath_ingest.graph.applying import source_names
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.mapping import shown_maps
from toolpath_ingest.graph.properties import estimate_tokens
from toolpath_ingest.graph.stored import Stored

_AT_ONCE = 4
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

    def read(session: Session) -> tuple[dict[str, Draft], dict[str, object]]:
        graph = session.reader
        source_names(graph, source)
        drafts = {name: Draft.of(graph, Stored.named(graph, name)) for name in source_names(graph, None)}
        return drafts, {name: each.document() for name, each in shown_maps(graph, None, stated_only=True).items()}

    drafts, stated = sessions.read(read)
    notebook = Notebook(sessions, out, drafts, stated)
    entities = {
        f"{name}/{key}": each for name, draft in drafts.items() for key, each in draft.merged.map.entities.items()
    }
    studied = [draft for name, draft in drafts.items() if source in (None, name)]
    briefs = [brief for draft in studied for brief in briefs_of(draft, entities, notebook.studied)]
    report = StudyReport(file=str(out), tools=sum(len(brief.digests) for brief in briefs))
    asked = [instructions() + brief.text for brief in briefs]
    report.tokens = estimate_tokens({"": asked}) + _ANSWER_TOKENS * report.tools if briefs else 0
    if folder is not None and not dry_run:
        _collect(briefs, folder, notebook, report)
    elif reader is not None and not dry_run:
        _ask(briefs, reader, notebook, report, sessions)
    report.answered = [brief.name for brief in briefs if notebook.studied >= {*brief.digests.values()}]
    report.waiting = [brief.name for brief in briefs if brief.name not in report.answered]
    report.offered_reads = sorted(notebook.offered_reads)
    return report


def _collect(briefs: list[Brief], folder: Path, notebook: Notebook, report: StudyReport) -> None:
    for brief in briefs:
        answer, handing_in = folder / f"{brief.name}.yaml", _HANDING_IN.format(name=brief.name, out=report.file)
        save_text(f"{instructions()}\n{handing_in}\n{brief.text}\n", answer.with_suffix(".md"), parents=True)
        if answer.exists() and (faults := notebook.add(brief, decode(read_file(answer), str(answer)), in_part=False)):
            report.faults[brief.name] = faults


def _ask(briefs: list[Brief], reader: Reader, notebook: Notebook, report: StudyReport, sessions: Sessions) -> None:
    """Each answer is saved as it comes, so a study that fails or is interrupted goes on where it was."""

    def ask(brief: Brief) -> str:
        chat = Chat(reader, instructions())
        answer = chat.say(brief.text)
        if faults := notebook.faults_in(brief, answer):
            return chat.say("\n".join(["Send the whole YAML again, without these faults:", *faults]))
        return answer

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        pending = {pool.submit(ask, brief): brief for brief in briefs}
        for done, future in enumerate(as_completed(pending), 1):
            try:
                faults = notebook.add(pending[future], future.result(), in_part=True)
            except ModelError as error:
                faults = [str(error)]
            report.faults |= {pending[future].name: faults} if faults else {}
            sessions.progress("Studying", done, len(briefs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
