"""The credentials that an operation needs."""

import re

from toolpath_ingest.documents.fetch import public_url
from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import list_of, mapping_of, mappings_in, text_of
from toolpath_ingest.model import AuthScheme, Input, Json

_KINDS = {
    "apikey": "api_key",
    "basic": "basic",
    "bearer": "bearer",
    "oauth2": "oauth",
    "openidconnect": "oauth",
    "mutualtls": "certificate",
}
_SECRET_NAME = re.compile(r"secret|key|token|pass|sig|code", re.IGNORECASE)


class Security:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        root = resolver.root
        declared = mapping_of(root, "components").get("securitySchemes") or root.get("securityDefinitions")
        self._schemes = {name: _scheme(name, resolver.follow(node)) for name, node in mapping_of(declared).items()}

    def carries(self, name: str, location: str) -> bool:
        """Whether this parameter is where a scheme's key goes."""
        return (location, name.lower()) in {
            (each.location, (each.parameter or "").lower()) for each in self._schemes.values()
        }

    def alternatives(self, operation: Json, inputs: list[Input]) -> list[list[AuthScheme]]:
        alternatives = []
        for requirement in mappings_in(operation.get("security", self._resolver.root.get("security"))):
            schemes = []
            for name, scopes in requirement.items():
                if name not in self._schemes:
                    self._resolver.warn("unknown_security", f"The security scheme {name!r} is not defined.")
                scheme = self._schemes.get(name) or AuthScheme(name=name, kind="other")
                schemes.append(scheme.model_copy(update={"scopes": list(map(text_of, list_of(scopes)))}))
            alternatives.append(schemes)
        # Some documents declare a credential only as a parameter.
        implied = [
            AuthScheme(name=each.wire_name, kind="api_key", location=each.location, parameter=each.wire_name)
            for each in inputs
            if each.role == "auth" and each.required
        ]
        return alternatives or ([implied] if implied else [])


def _scheme(name: str, node: Json) -> AuthScheme:
    kind = text_of(node.get("scheme") if node.get("type") == "http" else node.get("type")).lower()
    flow = mapping_of(node, "flows", "clientCredentials") or node
    is_key = kind == "apikey"
    return AuthScheme.model_validate(
        {
            "name": name,
            "kind": _KINDS.get(kind, "other"),
            "location": text_of(node, "in").lower() if is_key else None,
            "parameter": text_of(node, "name") if is_key else None,
            "token_url": _token_url(text_of(flow, "tokenUrl")) or None,
        }
    )


def _token_url(url: str) -> str:
    """The URL without secrets. The rest of its query stays (RFC 6749), since it may name a tenant."""
    query = url.partition("#")[0].partition("?")[2]
    kept = [pair for pair in query.split("&") if pair and not _SECRET_NAME.search(pair.partition("=")[0])]
    return f"{public_url(url)}?{'&'.join(kept)}" if kept else public_url(url)
