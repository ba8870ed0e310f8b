"""Calls, the references between them, and the forms in which models write them."""
