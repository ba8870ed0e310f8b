// Only Toolpath's nodes have this property, so the user's own Catalog nodes are free of the constraint.
CREATE CONSTRAINT toolpath_catalog_key IF NOT EXISTS FOR (n:Catalog) REQUIRE n.toolpath_key IS UNIQUE
