"""A language model as the reader of prompts: what it is told, how it is reached, and how its reading is checked."""
