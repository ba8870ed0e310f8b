"""The judge: seeded APIs whose truth is known, finds with their right answers, and a score for any engine.

Only `engine` imports Toolpath. `world.generate(seed)` is the way in.
"""
