"""A team's gateway. It syncs its sources, reloads its config, and gives each caller a view and credentials."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Iterator
from functools import lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from starlette.types import Scope

from toolpath.catalog import Catalog
from toolpath.gateway.access import Caller
from toolpath.gateway.audit import CONFIG_REFUSED, auditing
from toolpath.gateway.calling import Gateway
from toolpath.gateway.policy import Policy
from toolpath.gateway.results.cache import CallerCache
from toolpath.gateway.service import Service
from toolpath.gateway.team.checking import catalog_problems, config_problems
from toolpath.gateway.team.config import DEFAULT_VIEW, Config, ConfigError, ViewConfig, read_config
from toolpath.gateway.team.upstream import SyncedSource, Upstream, mcp_servers
from toolpath.gateway.views import NameFilter, View
from toolpath_cypher.errors import InputError, ToolpathError
from toolpath_ingest.graph.maps.file import MapFile
from toolpath_ingest.graph.saved_plans import SAVED_PLANS
from toolpath_ingest.graph.sync import IngestReport
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.mcp.config import McpServer

if TYPE_CHECKING:
    from toolpath.gateway.team.sign_in import SignIns

logger = logging.getLogger(__name__)

IDENTITY = "toolpath.identity"  # the scope key of an authenticated request's caller and view
WATCH_SECONDS = 1.0

_RETRY_SECONDS = 15  # a reload may have failed because of an outage
_RETIRED_SECONDS = 600  # for the runs that still use the connections from before a reload
_GATEWAYS_KEPT = 1024
_RESTART_LIMITS = ("calls", "calls_per_caller", "kept_megabytes", "kept_megabytes_per_caller", "kept_minutes")
_NEED_RESTART = ("catalog", "observe", "audit", *(f"limits.{key}" for key in _RESTART_LIMITS))


class _LoadedConfig(NamedTuple):
    config: Config
    servers: dict[str, McpServer]


class Team(Service):
    """The gateway that a config file describes. Pass it to `create_app` or `create_mcp_app` in place of a catalog.

    `catalog` is used if the file names none. `caller` is the caller to serve over stdio, which has no tokens.
    """

    def __init__(
        self, path: str | os.PathLike[str], catalog: Catalog | None = None, *, caller: str | None = None
    ) -> None:
        self.path = Path(path)
        config, _ = file = self._read()
        if caller is not None and caller not in config.callers:
            raise InputError(f"{self.path} has no caller {caller!r}.")
        if catalog is None or config.catalog not in (None, catalog.name):
            catalog = Catalog(config.catalog or "default")
        super().__init__(catalog.observing() if config.observe else catalog, config.limits, makes_calls=True)
        self.has_callers = config.has_callers
        self._local_caller = caller
        self._audit: contextlib.ExitStack | None = None
        self._is_sync_due = threading.Event()
        self._upstreams = [Upstream(*file)]  # the last is in use
        self._activate(file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self) -> None:
        if self.config.audit and self._audit is None:
            self._audit = contextlib.ExitStack()
            self._audit.enter_context(auditing(self.config.audit))

    def close(self) -> None:
        """Closes the upstream sessions, the audit file and the connection to Neo4j."""
        for each in filter(None, (*self._upstreams, self._audit)):
            each.close()
        self._audit = None
        super().close()

    def sync(self) -> tuple[IngestReport, list[str]]:
        """Ingests every source and applies the map. Returns the report and the errors. A failed source is unchanged."""
        report, failures = IngestReport(), list[str]()
        for source in self._upstreams[-1].sources:
            with _collecting(failures, f"sources.{source.name}"):
                headers, environment = source.config.headers, source.config.environment
                report += self.catalog.ingest(source.origin, source.name, headers=headers, environment=environment)
        with _collecting(failures, "map"):
            for change in self.catalog.apply_map(self.config.map, keep_writes=True).changes if self.config.map else ():
                if change.path[0] == "tools" and change.path[2:] == ["effect"]:
                    message = "The map changed the effect of %s from %s to %s."
                    logger.warning(message, change.path[1], change.before, change.after)
        # Nobody reads a background sync's report, so these are logged.
        for plan in report.broken_plans:
            logger.warning("This sync broke the saved plan %s. %s", plan.name, " ".join(plan.problems))
        for warning in report.warnings:
            if warning.code.startswith("stale_"):
                logger.warning("%s: %s", warning.where, warning.message)
        return report, failures

    def check(self, *, reads_sources: bool = True) -> None:
        """Raises ConfigError. It writes nothing, and checks a source that was never synced by its document."""
        sources = self._upstreams[-1].sources if reads_sources else []
        if problems := _problems(self.config, self.catalog.tools(), sources):
            raise ConfigError(self.path, problems)

    @contextlib.contextmanager
    def syncing(self) -> Iterator[None]:
        """Until the block ends, syncs as often as the file says, and reloads the file when it changes."""
        stop = threading.Event()
        self._is_sync_due.clear()
        for job in (self._keep_syncing, self._keep_reloading):
            threading.Thread(target=job, args=(stop,), name="toolpath-team", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            self._is_sync_due.set()

    @property
    def sign_ins(self) -> "SignIns":
        if (sign_ins := self._upstreams[-1].sign_ins) is None:
            raise InputError("The gateway's config has no `sign_in` section.")
        return sign_ins

    def gateway_of(self, request: Scope | None) -> Gateway:
        if not self.has_callers:
            return self.gateway_for("local", DEFAULT_VIEW)
        caller, view = (self._local_caller or "", "") if request is None else request.get(IDENTITY, ("", ""))
        return self.gateway_for(caller, view)

    def gateway_for(self, caller: str, view: str) -> Gateway:
        return self._gateways(caller, view) or super().gateway_for(caller, view)

    def views_without_writes(self) -> dict[str, View]:
        names = [name for name, view in self.config.views.items() if view.writes != "allow"]
        return {f"The view {name}": self.views[name] for name in names}

    def _read(self) -> _LoadedConfig:
        config = read_config(self.path)
        servers = mcp_servers(config, self.path.resolve().parent)
        if problems := list(config_problems(config, servers)):
            raise ConfigError(self.path, problems)
        return _LoadedConfig(config, servers)

    def _activate(self, file: _LoadedConfig) -> None:
        """Switches to a config. Each gateway is built from a single config, so no request sees half of a reload."""
        config = file.config
        self.limits = config.limits
        self.views = {name: self._view(view, config.hold_writes) for name, view in config.views.items()}
        policies = {name: Policy((*config.arguments, *view.arguments)) for name, view in config.views.items()}
        gateway = partial(self._gateway, config, self.views, policies, self._upstreams[-1])
        self._file, self.config, self._gateways = file, config, lru_cache(_GATEWAYS_KEPT)(gateway)

    def _view(self, view: ViewConfig, holds: bool) -> View:
        sources, allow = view.sources, view.allow
        if view.save_plans:  # a caller who saves plans also sees them, if it sees their steps
            sources, allow = sources and [*sources, SAVED_PLANS], allow and [*allow, f"{SAVED_PLANS}/*"]
        catalog = self.catalog.restrict(sources=sources, tags=view.tags, read_only=view.read_only)
        is_filtered = allow or sources or view.deny or holds
        return View(catalog, NameFilter(allow, view.deny, sources, holds) if is_filtered else None)

    def _gateway(
        self,
        config: Config,
        views: dict[str, View],
        policies: dict[str, Policy],
        upstream: Upstream,
        name: str,
        view: str,
    ) -> Gateway | None:
        if listed := config.callers.get(name):
            view = listed.view
        elif config.has_callers and not (config.jwt and name.startswith("jwt:") and view in views):
            return None
        settings = config.views[view]
        approvers = [each for each in settings.approvers if each != name]
        caller = Caller(
            name,
            # A view's only approver must not fall back to approving its own writes through elicitation.
            writes="refuse" if settings.approvers and not approvers else settings.writes,
            policy=policies[view],
            cache=CallerCache(self.results, name),
            waiting=self.waiting,
            approvers=approvers,
            view=view,
            sees_plan_values=settings.save_plans,
            may_save_plans=settings.save_plans,
            pinned=settings.pinned,
            max_requests=config.limits.requests_per_query,
            calls_per_minute=(listed and listed.calls_per_minute) or config.limits.calls_per_minute,
            logins={key: each for key, each in upstream.logins(name).items() if key in (settings.sources or [key])},
        )
        return Gateway(views[view], upstream.executors(name), max_tokens=config.limits.max_tokens, caller=caller)

    def _reload(self, file: _LoadedConfig) -> None:
        """Switches to a new config, or raises ConfigError and changes nothing. Running runs keep the old one."""
        (config, servers), old, in_use = file, self.config, self._upstreams[-1]
        if config.has_callers != old.has_callers:
            raise ConfigError(self.path, ["callers: Turning authentication on or off needs a restart."])
        are_sources_new = (config.sources, servers, config.sign_in) != (old.sources, self._file.servers, old.sign_in)
        upstream = Upstream(*file) if are_sources_new or config.own_credentials != old.own_credentials else in_use
        if are_sources_new or (config.views, config.arguments) != (old.views, old.arguments):
            tools = self.catalog.tools()
            known = set(catalog_problems(old, tools))  # what a sync has broken must not block every later edit
            new = [source for source in upstream.sources if source.name not in {each.name for each in in_use.sources}]
            if problems := [each for each in _problems(config, tools, new) if each not in known]:
                raise ConfigError(self.path, problems)
        if upstream is not in_use:
            self._upstreams.append(upstream)
            closing = threading.Timer(_RETIRED_SECONDS, in_use.close)
            closing.daemon = True
            closing.start()
        self._activate(file)
        self.reloads += 1
        if are_sources_new or (config.sync_every, config.map) != (old.sync_every, old.map):
            self._is_sync_due.set()
        fixed = [key for key in _NEED_RESTART if attrgetter(key)(config) != attrgetter(key)(old)]
        logger.warning("Reloaded %s.%s", self.path, f" These need a restart: {', '.join(fixed)}." if fixed else "")

    def _keep_reloading(self, stop: threading.Event) -> None:
        """Polls the parsed config, not its date, so that a changed secret file or symlink is noticed too."""
        last: _LoadedConfig | None = self._file
        logged, retry_at = "", 0.0
        while not stop.wait(WATCH_SECONDS):
            before, last, problem = last, None, ""
            try:
                if (last := self._read()) != self._file:
                    if last != before:  # half a file can be valid and lack a rule, so a change is read twice
                        retry_at = 0.0
                    if last != before or time.monotonic() < retry_at:
                        continue
                    retry_at = time.monotonic() + _RETRY_SECONDS
                    self._reload(last)
            except Exception as error:  # noqa: BLE001 (whatever it is, a later edit must still be read)
                problem = str(error) or type(error).__name__
            if problem and problem != logged:
                logger.warning("The config was not reloaded, so the old one still applies. %s", problem)
            CONFIG_REFUSED.set(bool(logged := problem))

    def _keep_syncing(self, stop: threading.Event) -> None:
        while True:
            self._is_sync_due.wait(self.config.sync_every)
            if stop.is_set():
                return
            self._is_sync_due.clear()
            try:
                report, failures = self.sync()
                for failure in failures:
                    logger.warning("%s", failure)
                if report.added or report.changed or report.removed:
                    self.check(reads_sources=False)  # a rule whose argument was renamed guards nothing
            except ToolpathError as error:
                logger.warning("After a sync: %s", error)


@contextlib.contextmanager
def _collecting(problems: list[str], where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.append(f"{where}: {error}")


def _problems(config: Config, tools: list[ToolSchema], sources: list[SyncedSource]) -> list[str]:
    problems: list[str] = []
    for source in sources:
        with _collecting(problems, f"sources.{source.name}"):
            fresh = source.tools()
            tools = tools if any(tool.source == source.name for tool in tools) else tools + fresh
    if config.map:
        with _collecting(problems, "map"):
            MapFile(config.map).check()
    return [*problems, *catalog_problems(config, tools)]
