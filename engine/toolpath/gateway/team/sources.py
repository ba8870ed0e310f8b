"""The sources that a team's file says to ingest."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from toolpath.catalog import Catalog
from toolpath.gateway.team.config import Config
from toolpath.gateway.team.upstream import sign_ins_of
from toolpath_ingest.graph.naming import check_source_name
from toolpath_ingest.graph.sync import IngestReport
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.readers.sources import ReadOptions, read_sources


@dataclass(frozen=True, repr=False)
class Feed:
    name: str
    origin: str | McpServer
    headers: Mapping[str, str] = field(default_factory=dict)
    environment: str | None = None

    def ingest_into(self, catalog: Catalog) -> IngestReport:
        return catalog.ingest(self.origin, self.name, headers=self.headers, environment=self.environment)

    def tools(self) -> list[ToolSchema]:
        """As an ingest would read them now."""
        check_source_name(self.name)
        (source,) = read_sources(self.origin, ReadOptions(self.headers, as_one=True, environment=self.environment))
        infer(source.tools)
        return [tool.model_copy(update={"source": self.name}) for tool in source.tools]


def feeds_of(config: Config, servers: Mapping[str, McpServer]) -> list[Feed]:
    sources = config.sources.items()
    documents = [Feed(name, each.location, each.headers, each.environment) for name, each in sources if each.location]
    if config.sign_in and (sign_ins := sign_ins_of(config, servers)):
        listers = {name: each.sync_as for name, each in config.sign_in.sources.items() if each.sync_as}
        own = {name: replace(servers[name], auth=sign_ins.login(who, name).auth()) for name, who in listers.items()}
        servers = {**servers, **own}
    return documents + [Feed(name, server) for name, server in servers.items()]
