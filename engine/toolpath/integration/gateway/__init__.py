"""Calls that a model makes through Toolpath: checked first, and answered with what it can act on."""

from toolpath.integration.gateway.calling import Gateway
from toolpath.integration.gateway.text import clipped

__all__ = ["Gateway", "clipped"]
