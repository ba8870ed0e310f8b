"""Measures Toolpath. See docs/benchmarks.md."""
