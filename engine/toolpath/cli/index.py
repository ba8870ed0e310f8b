"""Each command's module and summary. Generated from the code by `make reference`."""

# fmt: off
COMMANDS = {
    "ingest": ("catalogs", "Add or sync OpenAPI documents, MCP servers, tool lists and Python files."),
    "inspect": ("catalogs", "Report how ready a source is for agents."),
    "catalogs": ("catalogs", "List the catalogs in the database."),
    "sources": ("catalogs", "List a catalog's sources."),
    "tools": ("catalogs", "List a catalog's tools."),
    "export": ("catalogs", "Print tool definitions in a provider's format."),
    "link": ("catalogs", "Say that one tool feeds another, or with no path and parameter, that it comes first."),
    "unlink": ("catalogs", "Forbid a link, inferred or not."),
    "effect": ("catalogs", "Override whether a tool reads or writes."),
    "remove": ("catalogs", "Delete a source and its tools."),
    "drop": ("catalogs", "Delete a whole catalog."),
    "dump": ("catalogs", "Save a whole catalog as one file."),
    "load": ("catalogs", "Fill a catalog from a dump."),
    "search": ("asking", "Rank the tools for a prompt, with the producers that they need."),
    "select": ("asking", "Pick the tool that finishes the job, or guard a model's choice."),
    "plan": ("asking", "Plan the calls that reach a goal, producers first."),
    "refract": ("asking", "Check tool calls and repair them."),
    "run": ("running", "Plan a goal and run it."),
    "eval": ("lab", "Score a catalog on labelled cases."),
    "learn": ("lab", "Turn repeated successful runs into edges."),
    "serve": ("serving", "Serve a catalog over HTTP."),
    "mcp": ("serving", "Serve a catalog as an MCP server."),
    "browse": ("database", "Open Neo4j Browser on a catalog, and print the login and ready queries."),
    "db": ("database", "Manage the local Neo4j server, which is used when NEO4J_URI is not set."),
}
