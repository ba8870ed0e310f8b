"""A team's gateway: its sources kept in sync, and a view, a shelf and credentials for each caller."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Self

from starlette.types import Scope

from toolpath.catalog import Catalog
from toolpath.gateway.access import Caller
from toolpath.gateway.calling import Gateway
from toolpath.gateway.kept import Shelf
from toolpath.gateway.policy import Policy
from toolpath.gateway.service import Service
from toolpath.gateway.team.checking import catalog_problems, own_problems
from toolpath.gateway.team.config import DEFAULT_VIEW, Config, ConfigError, ViewConfig, read_config
from toolpath.gateway.team.reloading import follow
from toolpath.gateway.team.sources import Feed, feeds_of
from toolpath.gateway.team.upstream import Upstream, mcp_servers
from toolpath.gateway.telemetry import auditing
from toolpath.gateway.views import NameFilter, View
from toolpath_cypher.errors import InputError, ToolpathError
from toolpath_ingest.graph.applying import MapReport
from toolpath_ingest.graph.maps.file import MapFile
from toolpath_ingest.graph.sync import IngestReport
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.mcp.config import McpServer

if TYPE_CHECKING:
    from toolpath.gateway.team.sign_in import SignIns

logger = logging.getLogger(__name__)

_File = tuple[Config, dict[str, McpServer]]

_RETIRED_SECONDS = 600  # for the runs that still use the connections from before a reload
_FIXED_LIMITS = ("calls", "calls_per_caller", "kept_megabytes", "kept_megabytes_per_caller", "kept_minutes")
_FIXED = ("catalog", "observe", "audit", *(f"limits.{key}" for key in _FIXED_LIMITS))


class Team(Service):
    """The gateway that a config file describes. Pass it to `create_app` or `create_mcp_app` in place of a catalog.

    `catalog` serves where the file names none. `caller` is whom to serve where there is no HTTP request, as over
    standard input.
    """

    def __init__(
        self, path: str | os.PathLike[str], catalog: Catalog | None = None, *, caller: str | None = None
    ) -> None:
        self.path = Path(path)
        config, servers = self._file = self._read()
        if caller is not None and caller not in config.callers:
            raise InputError(f"{self.path} has no caller {caller!r}.")
        if catalog is None or config.catalog not in (None, catalog.name):
            catalog = Catalog(config.catalog or "default")
        super().__init__(catalog.observing() if config.observe else catalog, config.limits, makes_calls=True)
        self.has_callers = config.has_callers
        self._local_caller = caller
        self._audit: contextlib.ExitStack | None = None
        self._lock = threading.Lock()  # so that no request sees half of a reload
        self._is_sync_due = threading.Event()
        self._retired: list[Upstream] = []
        self._take(config, servers, Upstream(config, servers))

    def _read(self) -> _File:
        config = read_config(self.path)
        servers = mcp_servers(config, self.path.resolve().parent)
        if problems := list(own_problems(config, servers)):
            raise ConfigError(self.path, problems)
        return config, servers

    def _take(self, config: Config, servers: dict[str, McpServer], upstream: Upstream) -> None:
        views = {name: self._view(view, config.hold_writes) for name, view in config.views.items()}
        feeds, authority = feeds_of(config, servers), None
        if config.has_callers:
            from toolpath.gateway.team.identity import Authority

            authority = Authority(config)
        with self._lock:
            self.config, self.limits, self.views, self.authority = config, config.limits, views, authority
            self._file, self._feeds, self._upstream = (config, servers), feeds, upstream

    def _reload(self, file: _File) -> None:
        """Raises ConfigError, and then changes nothing. Runs that are under way end as they began."""
        (config, servers), old = file, self.config
        if config.has_callers != old.has_callers:
            raise ConfigError(self.path, ["callers: To switch the check of tokens on or off takes a restart."])
        are_sources_new = (config.sources, servers, config.sign_in) != (old.sources, self._file[1], old.sign_in)
        if are_sources_new or (config.views, config.arguments) != (old.views, old.arguments):
            tools = self.catalog.tools()
            known = set(catalog_problems(old, tools))  # what a sync has broken must not block every later edit
            new = [feed for feed in feeds_of(config, servers) if feed.name not in {each.name for each in self._feeds}]
            if problems := [each for each in _problems(config, tools, new) if each not in known]:
                raise ConfigError(self.path, problems)
        upstream = self._upstream
        if are_sources_new or _own_credentials(config) != _own_credentials(old):
            self._take(config, servers, Upstream(config, servers))
            self._retired.append(upstream)
            closing = threading.Timer(_RETIRED_SECONDS, upstream.close)
            closing.daemon = True
            closing.start()
        else:
            self._take(config, servers, upstream)
        self.reloads += 1
        if are_sources_new or (config.sync_every, config.map) != (old.sync_every, old.map):
            self._is_sync_due.set()
        fixed = [key for key in _FIXED if attrgetter(key)(config) != attrgetter(key)(old)]
        logger.warning("Reloaded %s.%s", self.path, f" These wait for a restart: {', '.join(fixed)}." if fixed else "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self) -> None:
        if self.config.audit and self._audit is None:
            self._audit = contextlib.ExitStack()
            self._audit.enter_context(auditing(self.config.audit))

    def close(self) -> None:
        """End the upstream sessions, the audit file and the connection to Neo4j."""
        for upstream in (self._upstream, *self._retired):
            upstream.close()
        if self._audit:
            self._audit.close()
            self._audit = None
        super().close()

    def sync(self) -> tuple[IngestReport, list[str]]:
        """Ingest every source, then apply the map. What cannot be read stays as it was, and is named as a failure."""
        report, failures = IngestReport(), []
        for feed in self._feeds:
            try:
                report += feed.ingest_into(self.catalog)
            except InputError as error:
                failures.append(f"sources.{feed.name}: {error}")
        try:
            if self.config.map:
                _log_effects(self.catalog.apply_map(self.config.map, keep_writes=True))
        except InputError as error:
            failures.append(f"map: {error}")
        _log_damage(report)
        return report, failures

    def check(self, *, reads_sources: bool = True) -> None:
        """Raises ConfigError. It writes nothing, so a source that was never synced is judged from its document."""
        if problems := _problems(self.config, self.catalog.tools(), self._feeds if reads_sources else []):
            raise ConfigError(self.path, problems)

    @contextlib.contextmanager
    def syncing(self) -> Iterator[None]:
        """Until the block ends, sync as often as the file says, and reload the file when it changes."""
        stop = threading.Event()
        self._is_sync_due.clear()
        for job in (partial(self._keep_syncing, stop), partial(follow, self._read, self._reload, self._file, stop)):
            threading.Thread(target=job, name="toolpath-team", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            self._is_sync_due.set()

    @property
    def sign_ins(self) -> "SignIns":
        if self._upstream.sign_ins is None:
            raise InputError("Nobody signs in to an upstream through this gateway.")
        return self._upstream.sign_ins

    def gateway_of(self, request: Scope | None) -> Gateway:
        if self.authority is None:
            return self.gateway_for("local", DEFAULT_VIEW)
        if request is None and self._local_caller:
            return self.gateway_for(self._local_caller, "")
        identity = self.authority.identity_of(request or {})
        if identity is None or identity.view is None:
            return super().gateway_for("", "")
        return self.gateway_for(identity.name, identity.view)

    def gateway_for(self, caller: str, view: str) -> Gateway:
        with self._lock:
            config, views, upstream = self.config, self.views, self._upstream
        if caller in config.callers:
            view = config.callers[caller].view
        elif config.has_callers and not (config.jwt and caller.startswith("jwt:") and view in views):
            return super().gateway_for(caller, view)
        terms = config.views[view]
        approvers = [name for name in terms.approvers if name != caller]
        who = Caller(
            caller,
            Policy((*config.arguments, *terms.arguments)),
            Shelf(self.keeper, caller),
            confirms_writes=terms.writes == "confirm",
            trusts_client=terms.writes == "trust_client",
            approvers=approvers,
            waiting=self.waiting,
            view=view,
            calls_guesses=terms.writes == "allow",
            sees_plans=terms.save_plans,
            pinned=terms.pinned,
            may_save_plans=terms.save_plans,
            max_requests=config.limits.requests_per_query,
            logins={key: each for key, each in upstream.logins(caller).items() if key in (terms.sources or [key])},
        )
        # A view's only approver must not fall back on approving its own writes at its client.
        may_write = terms.writes != "refuse" and bool(approvers or not terms.approvers)
        return Gateway(views[view], upstream.executors(caller), may_write, config.limits.max_tokens, who)

    def calls_per_minute(self, caller: str) -> int | None:
        listed = self.config.callers.get(caller)
        return (listed.calls_per_minute if listed else None) or self.limits.calls_per_minute

    def views_without_writes(self) -> dict[str, View]:
        names = [name for name, view in self.config.views.items() if view.writes != "allow"]
        return {f"The view {name}": self.views[name] for name in names}

    def _view(self, view: ViewConfig, holds: bool) -> View:
        catalog = self.catalog.restrict(sources=view.all_sources, tags=view.tags, read_only=view.read_only)
        if view.allow is None and view.sources is None and not view.deny and not holds:
            return View(catalog)
        return View(catalog, NameFilter(view.all_allowed, view.deny, sources=view.all_sources, holds_writes=holds))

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


def _problems(config: Config, tools: list[ToolSchema], feeds: list[Feed]) -> list[str]:
    problems = []
    for feed in feeds:
        try:
            fresh = feed.tools()
        except InputError as error:
            problems.append(f"sources.{feed.name}: {error}")
        else:
            tools = tools if any(tool.source == feed.name for tool in tools) else tools + fresh
    try:
        if config.map:
            MapFile(config.map).check()
    except InputError as error:
        problems.append(f"map: {error}")
    return [*problems, *catalog_problems(config, tools)]


def _own_credentials(config: Config) -> object:
    return {name: caller.credentials for name, caller in config.callers.items() if caller.credentials}


def _log_effects(report: MapReport) -> None:
    for change in report.changes:
        if change.path[0] == "tools" and change.path[2:] == ["effect"]:
            logger.warning(
                "The map changed the effect of %s from %s to %s.", change.path[1], change.before, change.after
            )


def _log_damage(report: IngestReport) -> None:
    """Nobody reads the report of a sync in the background."""
    for plan in report.broken_plans:
        logger.warning("This sync broke the saved plan %s. %s", plan.name, " ".join(plan.problems))
    for warning in report.warnings:
        if warning.code.startswith("stale_"):
            logger.warning("%s: %s", warning.where, warning.message)
