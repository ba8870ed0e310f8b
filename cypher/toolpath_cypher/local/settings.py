"""The local server's neo4j.conf and Java options."""

import os

from toolpath_cypher.local.release import Release


def server_conf(release: Release, bolt_port: int, http_port: int) -> str:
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
        # Without this, Browser loads analytics and fonts from outside hosts even with telemetry off.
        "dbms.security.http_static_content_security_policy_header": (
            "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
            f"frame-ancestors 'none'; connect-src 'self' ws://127.0.0.1:{bolt_port}"
        ),
    }
    if not release.is_lts:  # these broadcast on the local network, and 5.26 refuses their names
        settings |= {"server.fleet_discovery.enabled": "false", "dbms.fleet_manager.enabled": "false"}
    lines = [f"{key}={value}" for key, value in settings.items()]
    return "\n".join(["# Toolpath rewrites this file at each start.", *lines, ""])


def java_options() -> list[str]:
    packages = ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
    return [
        f"-Xmx{os.environ.get('TOOLPATH_HEAP', '2g')}",
        "-Dio.netty.tryReflectionSetAccessible=true",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages),
    ]
