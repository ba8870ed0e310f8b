"""Checks a team's config beyond its schema. A name or pattern that matches nothing is an error."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from toolpath.gateway.policy import ArgumentRule, locate
from toolpath.gateway.roster import is_restricted_by, matches, unmatched
from toolpath.gateway.service import OWN_NAMES
from toolpath.gateway.team.config import DEFAULT_VIEW, Config, CredentialsConfig, ViewConfig, is_secure_url
from toolpath.query.references import literal
from toolpath.query.validation import problems
from toolpath.running.approval import may_write
from toolpath_ingest.graph.saved_plans import SAVED_PLANS
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.text.names import did_you_mean


def config_problems(config: Config, servers: Mapping[str, McpServer]) -> Iterator[str]:
    """Yields the problems that can be found without a catalog."""
    for where, view in _view_references(config).items():
        yield from _unknown(where, [view], config.views, "view")
    for name, view_config in config.views.items():
        if view_config.read_only and view_config.writes != "refuse":
            yield f"views.{name}: A read-only view cannot set `writes`."
        named = [each for each in view_config.approvers if not (config.jwt and each.startswith("jwt:"))]
        yield from _unknown(f"views.{name}.approvers", named, config.callers, "caller")
        if view_config.approvers and view_config.writes != "confirm":
            yield f"views.{name}.approvers: Approvers need `writes: confirm`."
        if view_config.tags and view_config.save_plans:
            yield f"views.{name}: Saved plans have no tags, so `tags` would hide them. Use `allow` instead."
    for name, source in config.sources.items():
        yield from _unused_credentials(f"sources.{name}.credentials", source.credentials, None)
    for name, caller in config.callers.items():
        if caller.token is None and caller.subject is None:
            yield f"callers.{name}: A caller needs a `token` or a `subject`."
        if caller.subject and config.jwt is None:
            yield f"callers.{name}.subject: This needs a `jwt` section."
        where = f"callers.{name}.credentials"
        yield from _unknown(where, caller.credentials, [*config.sources, *servers], "configured source")
        for source_name, credentials in caller.credentials.items():
            yield from _unused_credentials(f"{where}.{source_name}", credentials, servers.get(source_name))
    yield from _shared_identities(config, servers)
    yield from _sign_in_problems(config, servers)


def catalog_problems(config: Config, tools: Sequence[ToolSchema]) -> Iterator[str]:
    sources = {tool.source for tool in tools} | {SAVED_PLANS}  # even before the first plan is saved
    ingested_elsewhere = [name for name, each in config.sources.items() if not each.location]
    yield from _unknown("sources", ingested_elsewhere, sources, "source")
    yield from _rule_problems("arguments", config.arguments, tools)
    for name, view in config.views.items():
        where = f"views.{name}"
        yield from _unknown(f"{where}.sources", view.sources or (), sources, "source")
        of_sources = [tool for tool in tools if view.sources is None or tool.source in view.sources]
        yield from _unknown(f"{where}.tags", view.tags or (), {tag for tool in of_sources for tag in tool.tags}, "tag")
        allowed = [pattern for pattern in view.allow or () if pattern != f"{SAVED_PLANS}/*"]
        yield from (f"{where}.allow: {problem}" for problem in unmatched(allowed, of_sources))
        yield from (f"{where}.deny: {problem}" for problem in unmatched(view.deny, of_sources))
        in_view = [tool for tool in of_sources if _is_in_view(view, tool)]
        if not in_view and any(_is_in_view(view.model_copy(update={"deny": []}), tool) for tool in of_sources):
            yield f"{where}.deny: This denies every tool."
        yield from _pinned_and_forbidden(where, [*config.arguments, *view.arguments], in_view)
        yield from (f"{where}.pinned: {problem}" for problem in unmatched(view.pinned, in_view))
        for tool in in_view:
            if tool.name in OWN_NAMES and matches(tool, view.pinned):
                yield f"{where}.pinned: {tool.name} is also the name of one of the gateway's own tools."
        yield from _rule_problems(f"{where}.arguments", view.arguments, of_sources)


def _view_references(config: Config) -> dict[str, str]:
    if not config.has_callers:
        return {"views (with no callers, everyone gets `default`)": DEFAULT_VIEW}
    named = {f"callers.{name}.view": caller.view for name, caller in config.callers.items()}
    if config.jwt:
        named |= {f"jwt.groups.{group}": view for group, view in config.jwt.groups.items()}
        named |= {"jwt.view": config.jwt.view} if config.jwt.view else {}
    return named


def _unknown(where: str, names: Collection[str], known: Collection[str], kind: str) -> Iterator[str]:
    return (f"{where}: There is no {kind} {name!r}.{did_you_mean(name, known)}" for name in names if name not in known)


def _unused_credentials(where: str, credentials: CredentialsConfig | None, server: McpServer | None) -> Iterator[str]:
    """Yields a problem for each key that the source ignores, since the caller would then use the shared login."""
    if server is None:
        usable = set(CredentialsConfig.model_fields) - {"env"}
    else:
        usable = {"token", "headers"} if server.url else {"env"}
    for key in sorted(credentials.model_fields_set - usable) if credentials else ():
        yield f"{where}.{key}: This source takes only {', '.join(sorted(usable))}."


def _shared_identities(config: Config, servers: Mapping[str, McpServer]) -> Iterator[str]:
    tokens = {name: each.token.get_secret_value() for name, each in config.callers.items() if each.token}
    subjects = {name: each.subject for name, each in config.callers.items() if each.subject}
    for key, values in (("token", tokens), ("subject", subjects)):
        counts = Counter(values.values())
        yield from (f"callers.{name}.{key}: Another caller has it too." for name in values if counts[values[name]] > 1)
    given = [source.credentials for source in config.sources.values() if source.credentials]
    given += [credentials for caller in config.callers.values() for credentials in caller.credentials.values()]
    sent = [each.revealed() for each in given] + [{**each.env, **each.headers} for each in servers.values()]
    words = {word for each in sent for word in _words_in(each)}
    for name, token in tokens.items():
        if token in words:
            yield f"callers.{name}.token: It is also an upstream credential. A caller's token must never go upstream."


def _sign_in_problems(config: Config, servers: Mapping[str, McpServer]) -> Iterator[str]:
    if config.sign_in is None:
        return
    if len(config.sign_in.key) < 32:
        yield "sign_in.key: The key needs 32 or more characters. Create one with `openssl rand -hex 32`."
    yield from _unknown("sign_in.sources", config.sign_in.sources, [*config.sources, *servers], "configured source")
    for name, source in config.sign_in.sources.items():
        where, api, server = f"sign_in.sources.{name}", config.sources.get(name), servers.get(name)
        if (api or server) and not is_secure_url((api and api.base_url) or (server and server.url) or ""):
            yield f"{where}: The source needs an https `{'base_url' if api else 'url'}`."
        if api and api.credentials:
            yield f"{where}: Each caller signs in, so the source cannot have shared `credentials`."
        needed = ["issuer", "client_id"] if source.client_id or source.client_secret else []
        if api or source.authorization_url or source.token_url or source.revocation_url:
            needed = ["client_id", "authorization_url", "token_url"]
        yield from (f"{where}.{key}: This key is required." for key in needed if not getattr(source, key))
        if source.sync_as and not server:
            yield f"{where}.sync_as: This applies only to an MCP server."


def _words_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for member in value.values():
            yield from _words_in(member)
    elif isinstance(value, str):
        yield from value.split()


def _is_in_view(view: ViewConfig, tool: ToolSchema) -> bool:
    is_tagged = view.tags is None or bool(set(view.tags) & set(tool.tags))
    is_allowed = (view.allow is None or matches(tool, view.allow)) and not is_restricted_by(tool, view.deny)
    return is_tagged and is_allowed and not (view.read_only and may_write(tool))


def _pinned_and_forbidden(where: str, rules: Sequence[ArgumentRule], tools: Sequence[ToolSchema]) -> Iterator[str]:
    """Yields a problem if an argument is both, since the gateway would add it and then refuse every call."""
    for tool in tools:
        own = [rule for rule in rules if is_restricted_by(tool, rule.tools)]
        both = {path for rule in own for path in rule.pin} & {path for rule in own for path in rule.forbid}
        if taken := sorted(path for path in both if locate(path, tool.parameters)):
            yield f"{where}: {taken[0]!r} of {tool.name} is both pinned and forbidden. Keep only the pin."
            return


def _rule_problems(where: str, rules: Sequence[ArgumentRule], tools: Sequence[ToolSchema]) -> Iterator[str]:
    for number, rule in enumerate(rules):
        yield from (f"{where}.{number}.tools: {problem}" for problem in unmatched(rule.tools, tools))
        matched = [tool for tool in tools if is_restricted_by(tool, rule.tools)]
        for path in (*rule.pin, *rule.forbid):
            schemas = {tool.name: found[1] for tool in matched if (found := locate(path, tool.parameters))}
            inner = (tool.metadata.graphql.get("inner", {}) for tool in matched if tool.metadata.graphql)
            head = ".".join(path.split(".")[:2])
            if matched and not schemas and not any(head in taken for fields in inner for taken in fields.values()):
                names = {name for tool in matched for name in tool.parameters["properties"]}
                yield f"{where}.{number}: None of its tools takes {path!r}.{did_you_mean(path, names)}"
            for name, schema in schemas.items() if path in rule.pin else ():
                if any(problem.is_error for problem in problems(literal(rule.pin[path]), schema, (path,))):
                    yield f"{where}.{number}.pin: The value of {path!r} does not fit the schema of {name}."
                    break
