// Only Toolpath's nodes have this property, so the user's own Source nodes are free of the constraint.
CREATE CONSTRAINT toolpath_source_key IF NOT EXISTS FOR (n:Source) REQUIRE n.toolpath_key IS UNIQUE
