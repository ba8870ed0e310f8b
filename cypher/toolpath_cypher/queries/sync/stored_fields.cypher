// A source's fields, with the vectors that need not be made again.
MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + $source + '/'
RETURN field.name AS name, field.text AS text, field.embedding AS embedding
