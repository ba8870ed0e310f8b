"""Serves a world from memory on loopback, and records each request and what it touched."""

import json
import operator
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from benchmarks.judge.model import Entity, Operation, Parameter, Row, Service, World, at, put

TESTS = {
    "eq": operator.eq,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "contains": operator.contains,
}


class Touch(NamedTuple):
    """One row that a call other than a lookup was aimed at, and the value that it carried."""

    operation: str
    row: str = ""
    value: str = ""


@dataclass
class Request:
    method: str
    target: str
    body: str
    status: int = 0

    def __str__(self) -> str:
        return f"{self.status} {self.method} {self.target} {self.body}".strip()


class Missing(Exception):
    pass


class Loopback:
    """A server at `origin`, whose subclass gives each request its status, body and headers."""

    def __init__(self) -> None:
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.request_queue_size = 128  # a connection past the default of 5 waits a second
        self._http.server_bind()
        self._http.server_activate()
        self._http.answer = self.answer
        self.origin = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()

    def answer(self, method: str, target: str, body: str) -> tuple[int, Any, dict]:
        raise NotImplementedError


class Server(Loopback):
    """Each service is at `urls[name]`. Writes change the world's rows, until `reset` or the server's end."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world
        self._routes = [
            (re.compile(f"/{service.name}" + re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", each.path)), service, each)
            for service in world.services
            for each in sorted(service.operations, key=lambda each: each.path.count("{"))
        ]
        self._lock = threading.Lock()
        self._originals: dict[Row, dict] = {}
        self.urls = {service.name: f"{self.origin}/{service.name}" for service in world.services}
        self.reset()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self.restore()

    def reset(self) -> None:
        """Restores the rows, and empties the records."""
        self.restore()
        self.requests: list[Request] = []
        self.writes: list[Touch] = []  # also those that were aimed at no row
        self.reports: list[Touch] = []
        self._deleted: set[Row] = set()

    def restore(self) -> None:
        """Gives each row the values that it had."""
        while self._originals:
            row, values = self._originals.popitem()
            row.values = values

    def answer(self, method: str, target: str, body: str) -> tuple[int, Any, dict]:
        request = Request(method, target, body)
        with self._lock:
            self.requests.append(request)
            try:
                result, headers = self._route(request)
                request.status = 204 if result is None else 200
            except Missing as error:
                request.status, result, headers = 404, {"error": f"Not found: {error}"}, {}
            except (ValueError, TypeError) as error:
                request.status, result, headers = 400, {"error": str(error)}, {}
        return request.status, result, headers

    def _route(self, request: Request) -> tuple[Any, dict]:
        url = urlsplit(request.target)
        for pattern, service, operation in self._routes:
            if operation.method == request.method and (match := pattern.fullmatch(url.path)):
                body = json.loads(request.body or "{}")
                given = dict(parse_qsl(url.query)) | {name: unquote(key) for name, key in match.groupdict().items()}
                given |= {each.name: at(body, each.name) for each in operation.parameters if each.place == "body"}
                given = {name: value for name, value in given.items() if value is not None}
                if absent := [each.name for each in operation.parameters if each.required and each.name not in given]:
                    raise ValueError(f"{absent[0]} is required")
                if operation.kind == "list":
                    return self._list(service, operation, given, request.target)
                if operation.kind == "write":
                    return self._write(service, operation, given), {}
                return self._read(service, operation, given), {}
        raise Missing(url.path)

    def _live(self, entity: Entity) -> list[Row]:
        return [row for row in entity.rows if row not in self._deleted]

    def _addressed(self, operation: Operation, given: dict) -> Row | None:
        """The row that the operation's keys lead to, or None if it takes none."""
        row = None
        for each in operation.having("key"):
            rows = [one for one in self._live(each.entity) if row is None or one.parent is row]
            row = next((one for one in rows if str(one.values["key"]) == str(given[each.name])), None)
            if row is None:
                raise Missing(f"{each.entity.noun} {given[each.name]}")
        return row

    def _read(self, service: Service, operation: Operation, given: dict) -> Any:
        row = self._addressed(operation, given) or service.me
        if operation.kind == "report":
            self.reports.append(Touch(operation.name, row.identity))
            return {"requests": row.values["created"] % 997}
        shown = service.style.render(row, whole=True)
        return put({}, operation.rows_at, shown) if operation.rows_at else shown

    def _write(self, service: Service, operation: Operation, given: dict) -> Any:
        value = "".join(str(given[each.name]) for each in operation.having("value"))
        try:
            rows = operation.only or [self._addressed(operation, given)]
            for each in operation.having("keys"):
                rows = [each.entity.row_with(key) for key in given[each.name]]
                if None in rows:
                    raise Missing(given[each.name])
        except Missing as error:
            self.writes.append(Touch(operation.name, f"missing {error}", value))
            raise
        self.writes += [Touch(operation.name, row.identity if row else "", value) for row in rows]
        if operation.method == "DELETE" or operation.only:
            self._deleted.update(rows)
        else:
            for row in filter(None, rows):
                self._originals.setdefault(row, row.values)
                row.values = row.values | _changes(operation, value)
        return operation.only and [service.style.render(row) for row in rows]

    def _list(self, service: Service, operation: Operation, given: dict, target: str) -> tuple[Any, dict]:
        parent, paging = self._addressed(operation, given), operation.paging
        rows = [row for row in self._live(operation.entity) if parent is None or row.parent is parent]
        rows = rows if operation.only is None else [row for row in operation.only if row in rows]
        if operation.newest_first:
            rows.sort(key=lambda row: -row.values["created"])
        for each in operation.having("filter", "include", "search", "sort"):
            value = given.get(each.name, each.default)
            if value is not None and not each.ignored:
                rows = _apply(service, each, value, rows)

        def address(changes: dict) -> str:
            url = urlsplit(target)
            query = {name: value for name, value in (dict(parse_qsl(url.query)) | changes).items() if value}
            return f"{'' if paging.relative else self.origin}{url.path}?{urlencode(query)}"

        page, body, headers = paging.serve(rows, given, address)
        shown = [service.style.render(row) for row in page]
        return put(body, operation.rows_at, shown) if operation.rows_at else shown, headers


def _changes(write: Operation, value: str) -> dict:
    """What a write leaves in its row. An action that has no field of its own shows as the row's last action."""
    verb, fields = write.summary.split()[0].lower(), write.entity.fields
    if verb == "transfer" and (owner := fields["owner"].target.row_with(value)):
        return {"owner": owner.values["key"]}
    is_flag = verb == "lock" and "flag" in fields and fields["flag"].path.lower() == "locked"
    return {"flag": True} if is_flag else {"last action": verb}


def _apply(service: Service, each: Parameter, value: Any, rows: list[Row]) -> list[Row]:
    """The rows that one parameter leaves, in its order."""
    if each.role == "sort":
        if value not in each.sorts:
            raise ValueError(f"{each.name} cannot be {value!r}")
        field, descends = each.sorts[value]
        return sorted(rows, key=lambda row: row.values[field.role], reverse=descends)
    if isinstance(each.widest, str) and value == each.widest:
        return rows
    wanted, role = service.style.parse(each.field, value), each.field.role
    if each.role == "include":
        return [row for row in rows if wanted or not row.values[role]]
    fold = str.casefold if each.ignores_case else lambda same: same
    return [
        row for row in rows if row.values[role] is not None and TESTS[each.op](fold(row.values[role]), fold(wanted))
    ]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # one packet for the headers and the body

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, result, headers = self.server.answer(self.command, self.path, body)
        content = result if isinstance(result, bytes) else b"" if result is None else json.dumps(result).encode()
        self.send_response(status)
        kind = {"Content-Type": "application/json"} if content else {}
        for name, value in (kind | headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_: object) -> None:
        pass
