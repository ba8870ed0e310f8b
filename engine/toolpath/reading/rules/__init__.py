"""Rules that read a prompt into calls with finds, and say which of its words they did not use."""
