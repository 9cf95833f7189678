"""Rectified pairs in, disparities out."""
