"""Writes tools into the graph, and reads them back."""
