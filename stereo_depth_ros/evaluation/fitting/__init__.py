"""Fitting the confidence and sigma models: `python -m stereo_depth_ros.evaluation.fitting`."""
