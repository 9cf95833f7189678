"""`python -m stereo_depth_ros` is the `stereo-depth` command."""

import sys

from .cli.main import main

if __name__ == "__main__":
    sys.exit(main())
