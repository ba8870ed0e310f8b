"""Kinto 26.5, in memory: buckets of collections of free-form records, five to a page."""

import subprocess
from pathlib import Path

import httpx

from benchmarks.real.server import Contents, Server
from toolpath import AuthProfile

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


class Kinto(Server):
    auth = AuthProfile(username="ada", password="tea")
    document, clocks = "/__api__", ("last_modified",)

    @classmethod
    def launch(cls, venv: Path, folder: Path, port: int) -> tuple[subprocess.Popen, httpx.Client]:
        (settings := folder / "kinto.ini").write_text(SETTINGS.format(port=port))
        process = subprocess.Popen([venv / "bin/pserve", "-q", settings], stderr=subprocess.DEVNULL)
        return process, httpx.Client(base_url=f"http://127.0.0.1:{port}/v1", auth=("ada", "tea"), timeout=60)

    def label(self, row: dict) -> str:
        return row.get("id") or row["data"]["id"]

    def seed(self) -> None:
        for path, data in seed_data().items():
            self.client.put(path, json={"data": data}).raise_for_status()

    def reset(self) -> None:
        self.client.post("/__flush__").raise_for_status()
        self.seed()

    def contents(self, path: str = "/buckets") -> Contents:
        rows, address = [], path
        while address:
            reply = self.client.get(address).raise_for_status()
            rows += reply.json()["data"]
            address = reply.headers.get("Next-Page")
        below = {"buckets": ("collections", "groups"), "collections": ("records",)}.get(path.rpartition("/")[2], ())
        found = {}
        for row in rows:
            own = f"{path}/{row['id']}"
            found[own.removeprefix("/buckets/").replace("/collections", "").replace("/records", "")] = row
            for kind in below:
                found |= self.contents(f"{own}/{kind}")
        return found
