// The busiest resources, with a few of their tools.
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog
WITH resource ORDER BY COUNT { (resource)<-[:ACTS_ON]-() } DESC LIMIT 8
RETURN [p = (resource)<-[:ACTS_ON]-() | p][..6] + [p = (resource)<-[:OF|WITHIN]-() | p][..4] AS paths
