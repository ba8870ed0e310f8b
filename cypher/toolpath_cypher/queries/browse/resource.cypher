// A resource with its tools, fields, parent and children.
MATCH path = (resource:Resource {name: $name})--() WHERE resource.toolpath_key STARTS WITH $catalog
RETURN path LIMIT 60
