// What the ready queries show: a much used entity, a read that gives its key, and a tool that needs the key.
// Tools that need other keys too come first, since their plans have more than one lookup.
MATCH (field:Field)-[:OF]->(entity) WHERE field.toolpath_key STARTS WITH $catalog
WITH field, entity ORDER BY COUNT { (field)<-[:CONSUMES {required: true}]-() } DESC, field.name LIMIT 5
MATCH (producer {effect: 'read'})-[gives:PRODUCES]->(field)<-[:CONSUMES {required: true}]-(consumer)
WHERE producer <> consumer
WITH entity, producer, consumer, gives,
     COUNT { (producer)-[:CONSUMES {required: true}]->() } = 1 AS is_second_lookup,
     COUNT { (consumer)-[:CONSUMES {required: true}]->() } > 1 AS needs_others
ORDER BY gives.confidence DESC, is_second_lookup DESC, needs_others DESC, consumer.effect = 'write' DESC,
         size(consumer.name), consumer.name, producer.name
LIMIT 1
RETURN substring(entity.toolpath_key, size($catalog)) AS entity, entity.name AS entity_name,
       producer.name AS producer, consumer.name AS consumer
