"""Calls that a model makes through Toolpath: checked first, and answered with what it can act on."""

from toolpath.gateway.calling import Gateway
from toolpath.gateway.text import clipped

__all__ = ["Gateway", "clipped"]
