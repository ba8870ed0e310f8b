"""Counts for Prometheus. Anyone may read them, so no label names a caller, a source or a tool."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

REGISTRY = CollectorRegistry()

EVENTS = Counter("toolpath_events", "Audit lines.", ["effect", "outcome"], registry=REGISTRY)
UPSTREAM_SECONDS = Histogram("toolpath_upstream_seconds", "Time of upstream calls.", ["effect"], registry=REGISTRY)
UNDER_WAY = Gauge("toolpath_under_way", "Work under way.", ["work"], registry=REGISTRY)
CONFIG_REFUSED = Gauge("toolpath_config_refused", "1 while the config file is not the one in force.", registry=REGISTRY)
