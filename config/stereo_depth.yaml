# Every parameter of stereo_depth_node and drift_monitor_node, at its default. `auto` leaves one unset.
# Copy this file, edit the copy and give it as params_file. `make settings` writes this one.
/**:
  ros__parameters:
    # --- How a pair of images becomes depth.
    # Trade of speed against detail. [fast, balanced, accurate]
    preset: "balanced"
    # Number of disparities searched. [16 to 512 px, in steps of 16]
    disparity_range: 128
    # First disparity searched. By default that of a point at infinity. [-2048 to 2048 px]
    min_disparity: auto
    # Nearest depth to measure. Sets the search range in place of disparity_range. [0.001 to 1000 m]
    min_depth_m: auto
    # Confident matches beyond this depth become +inf. [0.001 to 1000000 m]
    max_depth_m: auto
    # Depth with a larger sigma becomes unknown. [0.000001 to 1000000 m]
    max_sigma_z_m: auto
    # Matches less likely to be right become unknown. 0 keeps every match that has a value. [0 to 1]
    min_confidence: 0.7
    # Margin by which the best cost must beat any other that is not next to it. [0 to 100 %]
    uniqueness_ratio: 0.0
    # Largest disagreement between the left and right views. -1 turns the check off. [-1 to 512 px]
    disp12_max_diff: 2
    # Islands of disparity up to this area are removed. 0 keeps them. [0 to 100000 px]
    speckle_size: 40
    # Largest disparity step within one island. [0 to 512 px]
    speckle_range: 2
    # Report objects nearer than the search range as -inf.
    detect_too_close: true
    # Size of the rectified images relative to the input. [0.1 to 1]
    scale: 1.0
    # Threads for matching. 0 uses every core. [0 to 256]
    threads: 0
    # Where to compute. auto takes a GPU that proves right and faster. [auto, cpu, cuda]
    backend: "auto"
    # Matching method. [sgm, block, scanline, belief_propagation, graph_cut, sparse, onnx]
    matcher: "sgm"
    # Matching cost. [census, sad, ssd, zncc]
    cost: "census"
    # Odd side of the cost's window. Census SGM has its own. [3 to 21 px]
    window_size: 7
    # ONNX network for the onnx matcher.
    model_file: auto
    # Brightness that the network expects: 0 to 255, 0 to 1, or ImageNet's. By default that of its family. [bytes, unit,
    # imagenet]
    model_levels: auto
    # Filter each pixel's disparity over time.
    temporal_fusion: false

    # --- What the image topics hold, and how their messages are paired.
    # The images are rectified already: read image_rect, not image_raw.
    rectified: false
    # One topic a camera, or both views in one frame with the left one on the left or on top. [separate, side_by_side,
    # stacked]
    layout: "separate"
    # The image called left comes from the right camera, and the other way round.
    swap_cameras: false
    # Pair images whose stamps are close, not only equal.
    approximate_sync: false
    # Largest stamp difference that approximate_sync accepts. 0 means half a frame period, which is also the most. [0 to
    # 10 s]
    approximate_sync_tolerance_seconds: 0.0
    # Images of one camera that may wait for a partner. [1 to 1000]
    queue_size: 5

    # --- Where a node's images and calibration come from.
    # compressed reads CompressedImage from <image topic>/compressed. [raw, compressed]
    image_transport: "raw"
    # Calibration to use in place of camera_info: a file or folder for the rig, or the left camera's file.
    calibration_file: auto
    # The right camera's file, where each camera has its own.
    right_calibration_file: auto
    # Distance between the lenses, in place of the calibration's. [0.000001 to 1000 m]
    baseline_m: auto
    # Picture of the left image's size, black where there is to be no depth, such as on the robot itself.
    mask_file: auto

    # --- The layout of the point cloud.
    # Give the cloud an rgb field.
    use_color: true
    # Pack the cloud's fields. Otherwise a point takes 32 bytes, with x, y, z and rgb where PCL has them.
    avoid_point_cloud_padding: true

    # --- How a depth frame becomes `obstacles`, `clearing` and `scan`.
    # Height of the left camera above the floor. Needs camera_pitch_deg. [0.01 to 50 m]
    camera_height_m: auto
    # How far the left camera looks down; 0 is level. Needs camera_height_m. [-90 to 90 deg]
    camera_pitch_deg: auto
    # Farthest distance marked or cleared. [0.1 to 200 m]
    costmap_range_m: 4.0
    # Spacing of obstacle points, and of clearing rays at full range. [0.005 to 2 m]
    voxel_size_m: 0.05
    # Less likely matches neither mark nor clear. [0 to 1]
    obstacle_min_confidence: 0.9
    # Depth with a larger sigma does not mark. [0.0001 to 100 m]
    obstacle_max_sigma_m: 0.036
    # Anything lower is floor. [0 to 10 m]
    obstacle_min_height_m: 0.08
    # Anything higher is left out of scan. [0.01 to 100 m]
    scan_max_height_m: 1.0

    # --- When a rig counts as drifted, and what is done about it.
    # Correct a drifted right camera once later pairs bear the correction out.
    auto_correct: true
    # Pairs monitored per second of image stamps. [0.01 to 1000 Hz]
    drift_rate_hz: 2.0
    # RMS of fitted vertical error beyond which the rig has drifted. [0.01 to 100 px]
    vertical_tolerance_px: 0.25
    # Yaw (pitch in a vertical rig) beyond which the rig has drifted. [0.001 to 10 deg]
    yaw_tolerance_deg: 0.1
    # Where the drift/save service makes its new folders. By default camera_info in the ROS home folder.
    drift_save_folder: auto
