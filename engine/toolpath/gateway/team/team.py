"""A team's gateway: its sources kept in sync, and a view, a shelf and credentials for each caller."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from starlette.types import Scope

from toolpath.catalog import Catalog
from toolpath.gateway.access import Caller
from toolpath.gateway.calling import Gateway
from toolpath.gateway.kept import Shelf
from toolpath.gateway.policy import Policy, Refused
from toolpath.gateway.service import Service
from toolpath.gateway.team.checking import catalog_problems, own_problems
from toolpath.gateway.team.config import DEFAULT_VIEW, ConfigError, ViewConfig, read_config
from toolpath.gateway.team.sources import feeds_of
from toolpath.gateway.team.upstream import Upstream, mcp_servers
from toolpath.gateway.telemetry import auditing
from toolpath.gateway.views import NameFilter, View
from toolpath_cypher.errors import InputError, ToolpathError
from toolpath_ingest.graph.sync import IngestReport

if TYPE_CHECKING:
    from toolpath.gateway.team.sign_in import SignIns

logger = logging.getLogger(__name__)


class Team(Service):
    """The gateway that a config file describes. Pass it to `create_app` or `create_mcp_app` in place of a catalog.

    `catalog` serves where the file names none. `caller` is whom to serve where there is no HTTP request, as over
    standard input.
    """

    def __init__(
        self, path: str | os.PathLike[str], catalog: Catalog | None = None, *, caller: str | None = None
    ) -> None:
        self.path = Path(path)
        self.config = config = read_config(self.path)
        servers = mcp_servers(config, self.path.resolve().parent)
        if problems := list(own_problems(config, servers)):
            raise ConfigError(self.path, problems)
        if caller is not None and caller not in config.callers:
            raise InputError(f"{self.path} has no caller {caller!r}.")
        if catalog is None or config.catalog not in (None, catalog.name):
            catalog = Catalog(config.catalog or "default")
        super().__init__(catalog.observing() if config.observe else catalog, config.limits, makes_calls=True)
        self.views = {name: self._view(view) for name, view in config.views.items()}
        self._local_caller = caller
        self._audit: contextlib.ExitStack | None = None
        self._feeds = feeds_of(config, servers)
        self._upstream = Upstream(config, servers)
        if config.has_callers:
            from toolpath.gateway.team.identity import Authority

            self.authority = Authority(config)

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
        self._upstream.close()
        if self._audit:
            self._audit.close()
            self._audit = None
        super().close()

    def sync(self) -> tuple[IngestReport, list[str]]:
        """Ingest every source. One that cannot be read keeps its tools, and is named in the list of failures."""
        report, failures = IngestReport(), []
        for feed in self._feeds:
            try:
                report += feed.ingest_into(self.catalog)
            except InputError as error:
                failures.append(f"sources.{feed.name}: {error}")
        _log_damage(report)
        return report, failures

    def check(self, *, reads_sources: bool = True) -> None:
        """Raises ConfigError. It writes nothing, so a source that was never synced is judged from its document."""
        tools, problems = self.catalog.tools(), []
        for feed in self._feeds if reads_sources else ():
            try:
                fresh = feed.tools()
            except InputError as error:
                problems.append(f"sources.{feed.name}: {error}")
            else:
                tools += [] if any(tool.source == feed.name for tool in tools) else fresh
        if problems := [*problems, *catalog_problems(self.config, tools)]:
            raise ConfigError(self.path, problems)

    @contextlib.contextmanager
    def syncing(self) -> Iterator[None]:
        """Sync in the background, as often as the file says, until the block ends."""
        stop = threading.Event()
        if self.config.sync_every:
            threading.Thread(target=self._keep_syncing, args=(stop,), name="toolpath-sync", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    @property
    def sign_ins(self) -> "SignIns":
        return self._upstream.sign_ins or super().sign_ins

    def gateway_of(self, request: Scope | None) -> Gateway:
        name, view_name = self._who(request)
        view = self.config.views[view_name]
        caller = Caller(
            name,
            Policy((*self.config.arguments, *view.arguments)),
            Shelf(self.keeper, name),
            confirms_writes=view.writes == "confirm",
            pinned=view.pinned,
            may_save_plans=view.save_plans,
            logins={key: each for key, each in self._upstream.logins(name).items() if key in (view.sources or [key])},
        )
        executors = self._upstream.executors(name)
        return Gateway(self.views[view_name], executors, view.writes != "refuse", self.limits.max_tokens, caller)

    def views_without_writes(self) -> dict[str, View]:
        names = [name for name, view in self.config.views.items() if view.writes == "refuse"]
        return {f"The view {name}": self.views[name] for name in names}

    def _who(self, request: Scope | None) -> tuple[str, str]:
        if self.authority is None:
            return "local", DEFAULT_VIEW
        if request is None and self._local_caller:
            return self._local_caller, self.config.callers[self._local_caller].view
        identity = self.authority.identity_of(request or {})
        if identity is None or identity.view is None:
            raise Refused("Unknown", "The gateway does not know who is calling.")
        return identity.name, identity.view

    def _view(self, view: ViewConfig) -> View:
        catalog = self.catalog.restrict(sources=view.all_sources, tags=view.tags, read_only=view.read_only)
        holds = self.config.hold_writes
        if view.allow is None and view.sources is None and not view.deny and not holds:
            return View(catalog)
        return View(catalog, NameFilter(view.all_allowed, view.deny, sources=view.all_sources, holds_writes=holds))

    def _keep_syncing(self, stop: threading.Event) -> None:
        while not stop.wait(self.config.sync_every):
            try:
                report, failures = self.sync()
                for failure in failures:
                    logger.warning("%s", failure)
                if report.added or report.changed or report.removed:
                    self.check(reads_sources=False)  # a rule whose argument was renamed guards nothing
            except ToolpathError as error:
                logger.warning("After a sync: %s", error)


def _log_damage(report: IngestReport) -> None:
    """Nobody reads the report of a sync in the background."""
    for plan in report.broken_plans:
        logger.warning("This sync broke the saved plan %s. %s", plan.name, " ".join(plan.problems))
    for warning in report.warnings:
        if warning.code.startswith("stale_"):
            logger.warning("%s: %s", warning.where, warning.message)
