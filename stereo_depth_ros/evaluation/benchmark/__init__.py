"""Time and memory of each stage and each interface, beside OpenCV doing the same work."""
