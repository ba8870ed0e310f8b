"""A prompt to a plan: a reader writes calls with finds, the planner binds them, and the gate checks each write."""
