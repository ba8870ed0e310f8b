// Only Toolpath's nodes have this property, so the user's own Resource nodes are free of the constraint.
CREATE CONSTRAINT toolpath_resource_key IF NOT EXISTS FOR (n:Resource) REQUIRE n.toolpath_key IS UNIQUE
