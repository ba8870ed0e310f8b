// Records the model that a catalog's vectors are from.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.model = $model, catalog.dimensions = $dimensions, catalog.baseline = $baseline
