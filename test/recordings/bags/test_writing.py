import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import Reader

from stereo_depth_ros import Settings, StereoDepth
from stereo_depth_ros.messages.header import stamp_ns
from stereo_depth_ros.messages.outputs import OUTPUTS
from support.bags import (
    battery,
    contents,
    pixels,
    read_bag,
    run,
    stamp,
    stereo_messages,
    transform,
    wall_pairs,
    walls_in,
    write_bag,
)
from support.messages import verged_rig
from support.recorded import as_published, real_sequence

MOUNTING = "--camera-height-m", 0.5, "--camera-pitch-deg", 0


def test_outputs_keep_the_stamps_and_the_recorded_times(tmp_path, out):
    delayed = [(topic, kind, time + 7_000_000, fields) for topic, kind, time, fields in stereo_messages(wall_pairs(3))]
    assert run(write_bag(tmp_path / "drive", delayed), "--out", out) == 0
    assert walls_in(out) == [0, 1, 2]
    bag = read_bag(out / "bag")
    for topic in ("/disparity", *(f"/depth/{n}" for n in ("image", "camera_info", "sigma", "confidence", "status"))):
        assert [(time, stamp_ns(m)) for time, m in bag[topic]] == [(stamp(n) + 7_000_000, stamp(n)) for n in range(3)]
    assert np.nanmedian(pixels(bag["/depth/image"][2][1])) == pytest.approx(120 * 0.1 / 8, rel=0.005)


@pytest.mark.parametrize("container", ["mcap", "sqlite_messages", "ros1"])
def test_transforms_and_named_topics_are_carried_over(tmp_path, out, container):
    others = [transform("/tf_static", stamp(0), "left_optical"), *(battery(stamp(n), 12.0 + n) for n in range(5))]
    others += [transform("/tf", stamp(n), "wheel") for n in range(5)]
    bag = write_bag(tmp_path / "drive", stereo_messages(wall_pairs(5), verged_rig((160, 96))) + others, container)
    assert run(bag, "--out", out, "--keep-topics", "battery", "--start", 0.2, "--end", 0.4, "--namespace", "a/b") == 0
    found = read_bag(out / "bag")
    assert [(time, m.header.frame_id, m.volts) for time, m in found["/battery"]] == [
        (stamp(2), "pack", 14.0),
        (stamp(3), "pack", 15.0),
    ]
    assert [m.transforms[0].transform.translation.z for _, m in found["/tf"]] == [3.0, 3.0]
    static = [(time, m.transforms[0].child_frame_id) for time, m in found["/tf_static"]]
    assert static == [(stamp(2), "left_optical"), (stamp(2), "left_optical_rect")]
    assert [m.header.frame_id for _, m in found["/a/b/depth/image"]] == ["left_optical_rect"] * 2
    with Reader(out / "bag") as reader:
        (connection,) = reader.topics["/tf_static"].connections
        assert connection.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"


@pytest.mark.parametrize("flags", [(), ("--compress",)])
def test_mcaps_own_reader_finds_every_topic_of_the_node_through_the_index(tmp_path, out, flags):
    mcap = pytest.importorskip("mcap.reader")
    bag = write_bag(tmp_path / "drive", stereo_messages(wall_pairs(2)))
    assert run(bag, "--out", out, "--outputs", "all", *MOUNTING, *flags) == 0
    with (out / "bag/bag.mcap").open("rb") as file:
        reader = mcap.make_reader(file, validate_crcs=True)
        topics = [channel.topic for _, channel, _ in reader.iter_messages()]
        assert reader.get_summary().statistics.message_count == len(topics)
    assert sorted(topics) == sorted(["/tf_static", *(f"/{topic}" for topic in OUTPUTS for _ in range(2))])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--keep-topics", "/nothing"), "has no /nothing"),
        (("--namespace", "a b"), "not a ROS namespace"),
        (("--outputs", "scan"), "--camera-height-m"),
        (("--format", "files", "--outputs", "obstacles"), "only to a bag"),
        (("--start", "9"), "no images between"),
        (("--keep-topics", "/disparity"), "--namespace"),
    ],
)
def test_a_job_that_cannot_work_is_refused_before_anything_is_written(tmp_path, out, capsys, flags, message):
    bag = write_bag(tmp_path / "drive", [*stereo_messages(wall_pairs(1)), transform("/disparity", stamp(0), "x")])
    assert run(bag, "--out", out, *flags) == 2
    assert message in capsys.readouterr().err
    assert not out.exists()


def test_the_same_input_gives_the_same_bytes(tmp_path):
    bag = write_bag(tmp_path / "drive", stereo_messages(wall_pairs(12)))
    assert run(bag, "--out", tmp_path / "one") == run(bag, "--out", tmp_path / "two") == 0
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


@pytest.mark.parametrize("name", ["euroc", "kitti"])
@pytest.mark.parametrize("container", ["mcap", "sqlite", "ros1"])
@pytest.mark.parametrize("compressed", [False, True])
def test_real_sequences_in_bags_give_the_disparities_of_the_api(data, tmp_path, out, name, container, compressed):
    _, rig, pairs = real_sequence(data, name)
    packed = {"mcap": "mcap_chunks", "sqlite": "sqlite_file", "ros1": "ros1_lz4"}[container]
    bag = write_bag(
        tmp_path / "drive", stereo_messages(pairs, rig, compressed=compressed), packed if compressed else container
    )
    assert run(bag, "--out", out, "--no-auto-correct", "--outputs", "disparity") == 0
    stereo = StereoDepth(rig, Settings(disparity_range=32))
    for (_, message), pair in zip(read_bag(out / "bag")["/disparity"], pairs, strict=True):
        np.testing.assert_array_equal(pixels(message.image), as_published(stereo.compute(*pair)))


@pytest.mark.parametrize("name", ["euroc", "kitti"])
def test_real_sequences_in_their_folders_need_no_flags(data, out, name):
    folder, rig, pairs = real_sequence(data, name)
    assert run(folder, "--out", out, "--no-auto-correct", "--outputs", "disparity") == 0
    files = sorted((out / "disparity").iterdir())
    assert len(files) == {"euroc": 10, "kitti": 12}[name]
    expected = StereoDepth(rig, Settings(disparity_range=32)).compute(*pairs[1]).disparity
    np.testing.assert_array_equal(cv2.imread(str(files[1]), cv2.IMREAD_UNCHANGED), expected)
