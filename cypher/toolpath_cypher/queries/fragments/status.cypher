// What a Store needs to know of its Catalog node (1).
@1.format AS format, @1.revision = @1.settled AS settled,
@1 {.revision, .model, .dimensions, .baseline, .tools, .lessons} AS state
