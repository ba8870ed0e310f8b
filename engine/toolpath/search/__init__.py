"""Which tools fit a prompt, and which of them is the target."""
