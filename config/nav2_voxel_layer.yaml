# Merge into your Nav2 parameters. Checked against the source of Nav2 for Humble and Jazzy, but not run with it.
# Put the depth node's namespace in front of the two topics. docs/navigation.md explains the choices.
local_costmap:
  local_costmap:
    ros__parameters:
      resolution: 0.05
      plugins: ["stereo_layer", "inflation_layer"]
      stereo_layer:
        # ObstacleLayer clears in 2D, so a ray over a low box would erase the box.
        plugin: "nav2_costmap_2d::VoxelLayer"
        enabled: true
        # At most 16 voxels. The camera must be inside them, here below 2 m, or nothing is cleared.
        origin_z: 0.0
        z_resolution: 0.125
        z_voxels: 16
        max_obstacle_height: 2.0
        mark_threshold: 0
        observation_sources: stereo_obstacles stereo_clearing
        stereo_obstacles:
          topic: /obstacles
          data_type: "PointCloud2"
          marking: true
          clearing: false
          # Removes the floor even if the depth node has not been told the camera's height and pitch.
          min_obstacle_height: 0.08
          max_obstacle_height: 2.0
          obstacle_max_range: 3.0
          # Despite its name, the longest gap in seconds. After it the controller stops using the costmap.
          expected_update_rate: 0.5
        stereo_clearing:
          topic: /clearing
          data_type: "PointCloud2"
          marking: false
          clearing: true
          # The height filter runs before clearing, and must keep the rays that end on the floor or overhead.
          min_obstacle_height: -10.0
          max_obstacle_height: 10.0
          raytrace_max_range: 4.0
          expected_update_rate: 0.5
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
