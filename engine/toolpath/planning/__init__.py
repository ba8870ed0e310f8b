"""From calls with finds to ordered steps, each input with a source. `resolver.py` runs the passes."""
