import pytest


@pytest.fixture(scope="session")
def ros_context():
    pytest.importorskip("rclpy", reason="rclpy is not installed")
    from support.ros import isolated_context

    with isolated_context() as context:
        yield context


@pytest.fixture
def ros(ros_context, tmp_path, monkeypatch):
    """A `support.ros.Session`: a namespace of its own on a DDS domain of its own."""
    from support.ros import Session

    monkeypatch.setattr("stereo_depth_ros.ros.diagnostics._PERIOD_S", 0.2)  # Most tests wait for a status or two.
    with Session(ros_context, tmp_path) as session:
        yield session
