"""Cameras, rigs and their calibration files."""
