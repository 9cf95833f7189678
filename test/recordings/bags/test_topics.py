from pathlib import Path

import pytest

from stereo_depth_ros import StereoError
from stereo_depth_ros.recordings.bags.topics import find_topics
from stereo_depth_ros.recordings.options import SourceOptions
from support.bags import IMAGE, INFO


def types(*topics):
    return {topic: INFO if topic.endswith("info") else IMAGE for topic in topics}


@pytest.mark.parametrize(
    ("image", "info", "sides", "rectified"),
    [
        ("/stereo/{}/image_raw", "/stereo/{}/camera_info", ("left", "right"), False),
        ("{}/image_raw/compressed", "{}/camera_info", ("left", "right"), False),
        ("/cam{}/image_raw", "/cam{}/camera_info", "01", False),
        ("/camera/infra{}/image_rect_raw", "/camera/infra{}/camera_info", "12", True),
        ("/t265/fisheye{}/image_raw", "/t265/fisheye{}/camera_info", "12", False),
        ("/zed/{}/image_rect_color", "/zed/{}/camera_info", ("left", "right"), True),
        ("/zed/{}_raw/image_raw_color", "/zed/{}_raw/camera_info", ("left", "right"), False),
        ("/kitti/camera_gray_{}/image_raw", "/kitti/camera_gray_{}/camera_info", ("left", "right"), False),
        ("/left_arm/{}/image_raw", "/left_arm/{}/camera_info", ("left", "right"), False),
        ("/directional/cam_{}/image", "/directional/cam_{}/camera_info", "lr", False),
    ],
)
def test_the_usual_names_are_found(image, info, sides, rectified):
    images, infos = (tuple(pattern.format(side) for side in sides) for pattern in (image, info))
    found = find_topics(types(*images, *infos, "/color/image_raw", "/color/camera_info"), SourceOptions())
    assert (found.images, found.infos, found.rectified) == (images, infos, rectified)


def test_a_choice_is_listed_as_flags_that_settle_it():
    ends = [f"/{end}/{side}" for end in ("front", "rear") for side in ("left", "right")]
    bag = types(*(f"{end}/{name}" for end in ends for name in ("image_raw", "camera_info")))
    with pytest.raises(StereoError) as error:
        find_topics(bag, SourceOptions())
    assert [line.split() for line in str(error.value).splitlines()[1:]] == [
        ["--topics", "/front/left/image_raw", "/front/right/image_raw"],
        ["--topics", "/rear/left/image_raw", "/rear/right/image_raw"],
    ]
    found = find_topics(bag, SourceOptions(topics=("rear/left/image_raw", "/rear/right/image_raw")))
    assert found.infos == ("/rear/left/camera_info", "/rear/right/camera_info")


@pytest.mark.parametrize(
    ("topics", "message"),
    [(("/a", "/c"), "has no /c"), (("/a",), "a left and a right"), (("/a", "a"), "a left and a right")],
)
def test_wrongly_named_topics_are_refused(topics, message):
    with pytest.raises(StereoError, match=message):
        find_topics(types("/a", "/b"), SourceOptions(topics=topics))


def test_a_calibration_comes_from_files_or_named_topics_where_none_lies_beside_the_images():
    bag = types("/cam0/image_raw", "/cam1/image_raw", "/camera_info", "/other_info")
    with pytest.raises(StereoError, match="--calibration"):
        find_topics(bag, SourceOptions())
    assert find_topics(bag, SourceOptions(calibration=(Path("rig.yaml"),))).infos == ()
    named = "/other_info", "/camera_info"
    assert find_topics(bag, SourceOptions(info_topics=named)).infos == named
