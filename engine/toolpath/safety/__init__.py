"""Whether a step that may write can go ahead."""
