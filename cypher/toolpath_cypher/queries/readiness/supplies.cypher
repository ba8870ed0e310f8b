// The surest producers of some inputs, those that do not write first.
UNWIND $inputs AS wanted
MATCH (consumer:ToolSchema {toolpath_key: $catalog + wanted.tool})
WITH consumer, wanted.parameter AS parameter, wanted.place AS place
CALL (consumer, parameter, place) {
  @supplies(consumer, parameter, place)
  WITH producer, path, confidence, producer.effect = 'write' AS writes
  ORDER BY writes, confidence DESC, producer.name, path LIMIT $limit
  RETURN collect({producer: producer.name, path: path, confidence: confidence, writes: writes}) AS supplies
}
RETURN consumer.name AS tool, place, supplies
