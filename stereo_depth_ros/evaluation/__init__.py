"""Measuring depth against the truth."""
