// Only Toolpath's nodes have this property, so the user's own Field nodes are free of the constraint.
CREATE CONSTRAINT toolpath_field_key IF NOT EXISTS FOR (n:Field) REQUIRE n.toolpath_key IS UNIQUE
