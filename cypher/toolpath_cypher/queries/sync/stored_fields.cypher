// A source's fields, with the vectors that need not be made again.
MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + $source + '/'
RETURN $source + '/' + field.name AS key, field.path AS path, field.type AS type, field.joinable AS joinable,
       field.text AS text, field.embedding AS embedding, head([(field)-[:OF]->(of) | $source + '/' + of.name]) AS resource
