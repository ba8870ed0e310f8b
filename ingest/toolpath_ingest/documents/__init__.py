"""From bytes to values: files, URLs, `$ref`s and their limits."""
