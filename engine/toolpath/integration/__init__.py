"""Guards for Python tools, and adapters for providers and agent frameworks."""

from toolpath.integration.decorator import refract
from toolpath.integration.refractor import Refractor

__all__ = ["Refractor", "refract"]
