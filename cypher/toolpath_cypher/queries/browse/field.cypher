// The surest producers of a field.
MATCH path = (:Field {toolpath_name: $catalog + $name})<-[gives:PRODUCES]-()
RETURN path ORDER BY gives.confidence DESC LIMIT 30
