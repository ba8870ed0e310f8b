// Overrides what a tool is taken to do, or ends the override.
MATCH (tool:ToolSchema {toolpath_key: $catalog + $name})
SET tool.effect_override = $effect, tool.effect = coalesce($effect, tool.inferred_effect)
@marked(tool)
