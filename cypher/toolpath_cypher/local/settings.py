"""The local server's neo4j.conf and Java options."""

import os

from toolpath_cypher.local.pages import GUIDE_FILE, STYLE_FILE

PINNED_VERSION = "5.26.30"

# The server idles between bursts, so it starts small and gives back what an ingest made it take.
_FRUGAL = (
    "-XX:+IgnoreUnrecognizedVMOptions",  # not every Java can trim
    "-Xms128m",
    "-XX:+UseG1GC",
    "-XX:MaxNewSize=64m",  # or a query's garbage fills most of the heap before any is collected
    "-XX:GCTimeRatio=1",  # the heap grows only when collecting takes long
    "-XX:MinHeapFreeRatio=15",
    "-XX:MaxHeapFreeRatio=35",
    "-XX:G1PeriodicGCInterval=15000",
    "-XX:TrimNativeHeapInterval=15000",
)


def is_lts(version: str) -> bool:
    return version.startswith("5.")


def server_conf(version: str, bolt_port: int, http_port: int) -> str:
    pages = f"http://127.0.0.1:{http_port}/browser"
    # With autoComplete, Browser adds every edge between the nodes of a result, parallel ones too.
    at_login = ("config autoComplete:false", f"style {pages}/{STYLE_FILE}", f"play {pages}/{GUIDE_FILE}")
    settings = {
        "server.default_listen_address": "127.0.0.1",
        "server.bolt.listen_address": f"127.0.0.1:{bolt_port}",
        "server.bolt.advertised_address": f"127.0.0.1:{bolt_port}",
        "server.http.listen_address": f"127.0.0.1:{http_port}",
        "server.http.advertised_address": f"127.0.0.1:{http_port}",
        "server.memory.pagecache.size": os.environ.get("TOOLPATH_PAGECACHE", "512m"),
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "256M size",
        "db.transaction.monitor.check.interval": "200ms",
        # A vector search visits every segment, and by default fifty pile up before any are merged.
        "internal.dbms.index.vector.standard_merge_factor": "2",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "server.bolt.telemetry.enabled": "false",
        "browser.post_connect_cmd": "; ".join(at_login),
        "browser.remote_content_hostname_whitelist": "127.0.0.1",
        # Without this, Browser loads analytics and fonts from outside hosts even with telemetry off.
        "dbms.security.http_static_content_security_policy_header": (
            "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
            f"frame-ancestors 'none'; connect-src 'self' ws://127.0.0.1:{bolt_port}"
        ),
    }
    if is_lts(version):  # or a query is planned again at its tenth use, for a compiler that only Enterprise has
        settings["internal.cypher.expression_engine"] = "INTERPRETED"
    else:  # these broadcast on the local network, and 5.26 refuses their names
        settings |= {"server.fleet_discovery.enabled": "false", "dbms.fleet_manager.enabled": "false"}
    lines = [f"{key}={value}" for key, value in settings.items()]
    return "\n".join(["# Toolpath rewrites this file at each start.", *lines, ""])


def server_environment() -> dict[str, str]:
    # glibc gives each thread an arena, and what Java's compilers once took of theirs stays resident.
    return {"MALLOC_ARENA_MAX": "2", **os.environ}


def java_options() -> list[str]:
    packages = ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
    return [
        f"-Xmx{os.environ.get('TOOLPATH_HEAP', '2g')}",
        *_FRUGAL,
        "-Dio.netty.tryReflectionSetAccessible=true",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages),
    ]
