<?xml version="1.0" encoding="UTF-8"?>
<!--
Fast DDS buffers that hold whole images and clouds. By default a process has half a megabyte of shared memory, so
best-effort images get lost and reliable ones wait for repeats. The publisher's side matters most: start the camera
driver with FASTRTPS_DEFAULT_PROFILES_FILE set to this file.

No network transport is declared, because that would undo ROS_LOCALHOST_ONLY.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <!-- Used where ROS turns the built-in transports off, as it does to stay on localhost. -->
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <!-- These size the built-in transports: UDP as far as the kernel allows, and shared memory at twice as much. -->
      <sendSocketBufferSize>16777216</sendSocketBufferSize>
      <listenSocketBufferSize>16777216</listenSocketBufferSize>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
