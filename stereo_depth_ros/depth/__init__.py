"""The result of matching, and the per-pixel formulas behind it."""
