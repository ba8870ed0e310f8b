"""Runs a probe: crawls and learns shapes until they stop changing, runs each check, and stores the findings."""

from collections.abc import Callable
from functools import partial

from toolpath.learning.observing.storing import record_probe
from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.client import ProbeClient, Stopped, is_certain_read
from toolpath.learning.probing.coverage import check_coverage, check_defaults, check_scopes
from toolpath.learning.probing.crawl import Crawl
from toolpath.learning.probing.foreign_keys import check_foreign_keys
from toolpath.learning.probing.keys import check_keys, check_parents
from toolpath.learning.probing.paging import check_paging
from toolpath.learning.probing.parameters import check_filters, check_sorts
from toolpath.learning.probing.report import ProbeReport
from toolpath.learning.probing.shapes import check_envelopes, check_names, check_omissions, check_times, learn_shapes
from toolpath.learning.probing.tools import ProbedTool
from toolpath.running.executor import Dispatcher, Executors
from toolpath.session import Sessions
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.stored import source_names
from toolpath_ingest.jsonschema.data_keys import People
from toolpath_ingest.text.people import people_among

Check = Callable[[Crawl, ProbedSource], None]

_MAX_ROUNDS = 6  # each can take one step down an API that has no schemas
_OPENING_CHECKS: tuple[Check, ...] = (check_envelopes, check_scopes, check_keys)  # each can open lists further down
# Each check relies on what those before it have corrected.
_CHECKS: tuple[Check, ...] = (
    check_times,
    check_paging,
    check_defaults,
    check_parents,
    check_coverage,
    check_foreign_keys,
    check_filters,
    check_sorts,
    check_names,
)


def probe(
    sessions: Sessions, executor: Executors, source: str | None, max_requests: int, rate: float, *, dry_run: bool
) -> ProbeReport:
    if max_requests < 1 or not rate > 0:
        raise InputError("A probe's limit of requests and its rate must be above zero.")
    names = sessions.read(lambda session: source_names(session.reader, None))
    apis = sessions.store.read(
        lambda graph: [ProbedSource(Draft.load(graph, name)) for name in source_names(graph, source)]
    )
    router, report = Dispatcher(executor, lambda: names), ProbeReport()
    crawl = Crawl(apis, ProbeClient(router, max_requests, rate, sessions.progress))
    if not dry_run:
        try:
            router.preflight([tool.schema for tool in crawl.reads()])
        except RunError as error:
            if error.code != "missing_credentials":  # such tools fail one by one, unsent, and the rest are probed
                raise
        try:
            _examine(crawl, report, partial(people_among, lambda: sessions.embedder(sessions.model_name())))
        except Stopped as stop:
            report.stopped = str(stop)
        except KeyboardInterrupt:
            report.stopped = "It was interrupted."
    for api in apis:
        operations = [tool for tool in api.tools.values() if not tool.schema.metadata.workflow]
        reads = [tool for tool in operations if tool.schema.effect != "write"]
        reasons = {tool.name: _why_skipped(crawl, tool, report, dry_run=dry_run) for tool in reads}
        report.reads += [name for name, reason in reasons.items() if reason is None]
        report.skipped |= {name: reason for name, reason in reasons.items() if reason}
        report.findings += api.findings.values()
        if api.findings or api.observed != api.draft.stored.layers.observed or report.shapes:
            settled = {path for path, each in api.findings.items() if each.outcome == "confirmed"}
            record = partial(record_probe, embedder=sessions.embedder, source=api.name, facts=api.probed())
            sessions.write(partial(record, shapes=api.observed.shapes, joins=api.joins, outdated=settled))
    report.requests = crawl.client.requests
    return report


def _examine(crawl: Crawl, report: ProbeReport, people: People) -> None:
    apis = crawl.apis.values()

    def run(check: Check) -> bool:
        for api in apis:
            check(crawl, api)
        if has_changed := any([api.redraft() for api in apis]):  # noqa: C419 (each must be drafted again)
            crawl.run()
        return has_changed

    for _ in range(_MAX_ROUNDS):
        try:
            crawl.run()
            for _ in range(_MAX_ROUNDS):
                if not any([*map(run, _OPENING_CHECKS)]):
                    break
        finally:  # a probe that is stopped keeps the shapes that it saw
            learned = {api: names for api in apis if (names := learn_shapes(crawl, api, people))}
            for api, names in learned.items():
                report.shapes += [name for name in names if name not in report.shapes]
                api.redraft(infers=True)
        if not learned:
            break
    else:
        crawl.run()
    for check in _CHECKS:
        run(check)
    for api in apis:  # last, since a list with other arguments would be read all over again
        check_omissions(crawl, api)


def _why_skipped(crawl: Crawl, tool: ProbedTool, report: ProbeReport, *, dry_run: bool) -> str | None:
    samples = crawl.samples.get(tool.name, [])
    if not is_certain_read(tool.schema):
        return "It is not certain that it only reads. If it does, state `effect: read`."
    if needed := tool.missing_values:
        return f"It needs {', '.join(needed)}. State the key that it `is`, or a `value`."
    if dry_run or crawl.answered(tool):
        return None
    if error := samples and samples[-1].error:  # its message may quote the reply
        return str(error) if error.code == "missing_credentials" else f"It failed: {error.status or error.code}."
    return report.stopped or f"No row gave its {', '.join(tool.required_keys)}."
