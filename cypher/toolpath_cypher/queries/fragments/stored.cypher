// What Python needs to rebuild a tool.
@1 {.name, .first_name, .source, .effect, .effect_override, .digest, .definition}
