"""Seeing calibration drift in ordinary images, and correcting it."""
