"""The trial: a language model plays goals through one gateway at a time, on companies that no model can know."""
