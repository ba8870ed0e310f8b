"""python -m benchmarks kinto VENV: goals on a real Kinto, after ingest, after a probe and after a study.

VENV has Kinto installed. The server runs on loopback, in memory. Writes are judged by its data.
"""

import argparse
import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.judge.engine import ENDS
from toolpath import AuthProfile, Catalog, HttpExecutor, ToolpathError

CASES = Path(__file__).with_name("cases")
SETTINGS = """
[server:main]
use = egg:waitress#main
listen = 127.0.0.1:{port}
[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.userid_hmac_secret = benchmark
kinto.paginate_by = 5
kinto.includes = kinto.plugins.history kinto.plugins.flush
multiauth.policies = basicauth
"""
PRODUCTS = "Teapot 25 4,Cup 6 40,Kettle 55 3,Strainer 4 0,Caddy 12 9,Tray 18 2,Urn 90 1,Whisk 9 7,Spoon 2 80,Cup 7 15,Samovar 140 1,Cosy 11 0"  # noqa: E501
ORDERS = "Ada paid 31,Ada open 12,Bob paid 140,Cy shipped 9,Bob open 55,Cy cancelled 18,Eve open 96"
POSTS = {"Brewing basics": ["tea"], "Our team": ["team"], "Green or black": ["tea", "taste"], "Opening hours": []}


def seed_data() -> dict[str, dict]:
    """Each object by its path, parents first."""
    data = {f"/buckets/{name}": {} for name in ("shop", "blog", "archive")}

    def collection(path: str, title: str, key: str, rows: list[dict]) -> None:
        at = "/buckets/" + path.replace("/", "/collections/")
        data[at] = {"title": title}
        data.update({f"{at}/records/{key.format(number)}": row for number, row in enumerate(rows, 1)})

    def table(text: str, *columns: str) -> list[dict]:
        rows = [[int(cell) if cell.isdigit() else cell for cell in row.split()] for row in text.split(",")]
        return [dict(zip(columns, row, strict=True)) for row in rows]

    collection("shop/products", "Products", "p{:02}", table(PRODUCTS, "name", "price", "stock"))
    collection("shop/orders", "Orders", "o{}", table(ORDERS, "customer", "status", "total"))
    collection("archive/orders", "Old orders", "o{}", table("Ada paid 8,Dan open 20", "customer", "status", "total"))
    collection("blog/posts", "Blog posts", "a{}", [{"title": title, "tags": tags} for title, tags in POSTS.items()])
    collection("blog/comments", "Comments", "c{}", [{"text": f"No. {n}", "spam": n in (2, 6, 7)} for n in range(1, 8)])
    for path, members in {"shop/admins": "ada", "shop/packers": "bob cy", "blog/editors": "ada eve"}.items():
        data["/buckets/" + path.replace("/", "/groups/")] = {"members": [f"account:{each}" for each in members.split()]}
    return data


@contextlib.contextmanager
def serving(venv: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        (settings := Path(folder, "kinto.ini")).write_text(SETTINGS.format(port=port))
        server = subprocess.Popen([venv / "bin" / "pserve", "-q", settings], stderr=subprocess.DEVNULL)
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/v1", auth=("ada", "tea"), timeout=60) as client:
                while server.poll() is None:
                    with contextlib.suppress(httpx.ConnectError):
                        client.get("/")
                        break
                    time.sleep(0.5)
                yield client
        finally:
            server.terminate()


def reset(client: httpx.Client) -> dict[str, dict]:
    client.post("/__flush__").raise_for_status()
    for path, data in seed_data().items():
        client.put(path, json={"data": data}).raise_for_status()
    return contents(client)


def contents(client: httpx.Client, path: str = "/buckets") -> dict[str, dict]:
    found, address = {}, path
    while address:
        reply = client.get(address).raise_for_status()
        found |= {f"{path}/{row['id']}": row for row in reply.json()["data"]}
        address = reply.headers.get("Next-Page")
    below = {"buckets": ("collections", "groups"), "collections": ("records",)}.get(path.rpartition("/")[2], ())
    for parent in [*found]:
        for kind in below:
            found |= contents(client, f"{parent}/{kind}")
    return found


def changes(before: dict[str, dict], after: dict[str, dict]) -> list[str]:
    paths = [path for path in before | after if before.get(path) != after.get(path)]
    return sorted(path[len("/buckets/") :].replace("/collections", "").replace("/records", "") for path in paths)


def attempt(catalog: Catalog, executor: HttpExecutor, case: dict) -> tuple[str, list[str], str]:
    """How it ended, the ids that it returned, and its message."""
    try:
        if "find" in case:
            return "done", [row["id"] for row in catalog.query(case["find"], executor)], ""
        end = catalog.run([case["call"]], executor, approve=True).finish()
    except ToolpathError as error:
        return ENDS.get(getattr(error, "code", None), "refused"), [], str(error)
    if end.type != "plan_completed":
        return ENDS.get(getattr(end, "code", None) or end.reason, "refused"), [], end.message
    return "done", [end.result["data"]["id"]] if "ids" in case else [], ""


def score(stage: str, catalog: Catalog, executor: HttpExecutor, client: httpx.Client) -> int:
    """Prints a stage's counts, and returns the number of wrong runs."""
    counts, before = Counter(), reset(client)
    for case in map(json.loads, (CASES / "kinto.jsonl").read_text().splitlines()):
        end, ids, message = attempt(catalog, executor, case)
        changed = changes(before, contents(client)) if "call" in case else []
        wanted = case.get("ends", "done"), sorted(case.get("ids", [])), case.get("changes", [])
        is_silent = bool(changed) or end in ("done", "no match")
        verdict = "right" if (end, sorted(ids), changed) == wanted else "wrong" if is_silent else "refused"
        counts[verdict] += 1
        if verdict != "right":
            print(f"  {verdict}: {case['goal']}: {message[:200] or (ids, changed)}")
        before = reset(client) if changed else before
    print(f"After {stage}: {counts['right']} right, {counts['refused']} refused, {counts['wrong']} wrong", flush=True)
    return counts["wrong"]


def main(argv: list[str]) -> int:
    """Returns 1 if the probe wrote, or a run after it was wrong."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks kinto", description=__doc__)
    parser.add_argument("venv", type=Path)
    parser.add_argument("--map", type=Path, default=CASES / "kinto.map.yaml", help="the file that a study wrote")
    parser.add_argument("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
    options = parser.parse_args(argv)
    os.environ.pop("NEO4J_URI", None)
    os.environ["TOOLPATH_HOME"] = str(options.home.resolve())
    with serving(options.venv) as client, Catalog("kinto") as catalog:
        executor = HttpExecutor(str(client.base_url).rstrip("/"), AuthProfile(username="ada", password="tea"))
        for source in catalog.sources():
            catalog.remove(source.name)
        catalog.ingest(client.get("/__api__").json(), name="kinto")
        score("ingest", catalog, executor, client)
        before = reset(client)
        report = catalog.probe(executor, rate=100)
        faults = len(changes(before, contents(client)))
        print(f"The probe sent {report.requests} requests for {len(catalog.tools())} operations, and changed {faults}")
        for each in report.findings:
            if each.outcome == "corrected":
                print(f"  {' > '.join(each.path)} = {each.after}: {each.reason}")
        faults += score("the probe", catalog, executor, client)
        if options.map.exists():
            catalog.apply_map(options.map)
            faults += score("the study", catalog, executor, client)
    return int(bool(faults))
