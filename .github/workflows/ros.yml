name: ROS 2

on: [push, pull_request]

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    container:
      image: ros:${{ matrix.distro }}
      options: --shm-size=1g
    env:
      PIP_BREAK_SYSTEM_PACKAGES: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/stereo_depth_ros
      - name: Install as a robot would
        run: |
          apt-get update
          apt-get install -y python3-pip
          rosdep update
          rosdep install --from-paths src --ignore-src -y
          # Humble's pytest 6 lacks the pythonpath option.
          pip install -r src/stereo_depth_ros/requirements/robot.txt 'pytest>=7,<8'
      - name: Build and test
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon build
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
