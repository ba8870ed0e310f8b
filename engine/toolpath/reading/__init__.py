"""Reads a prompt: its requests, what each wants done, and the values that it states."""
