"""Infers a source's map from its tools' names and schemas, without a database."""
