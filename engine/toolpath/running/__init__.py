"""Runs plans. The runner orders, binds and reports; an executor owns transport and credentials."""
