"""What a costmap needs of a depth frame: obstacles, free space and a scan."""
