"""Arrays to and from the fields of ROS messages, and pairing by stamp. No rclpy, so that bags share it."""
