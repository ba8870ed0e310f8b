"""Calls that a model makes through Toolpath: checked first, and answered with what it can act on."""
