"""The `stereo-depth` command."""
