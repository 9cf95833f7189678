import shutil
import sqlite3
import struct
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from rosbags.rosbag2 import Reader

from stereo_depth_ros import Rig, StereoError
from stereo_depth_ros.messages.header import header_fields
from stereo_depth_ros.messages.images import image_fields
from stereo_depth_ros.messages.settings import InputSettings
from stereo_depth_ros.recordings.opening import open_recording
from stereo_depth_ros.recordings.options import Selection, SourceOptions
from stereo_depth_ros.recordings.source import Pair, Skipped
from support.bags import CONTAINERS, IMAGE, INFO, contents, stamp, stereo_messages, wall_pairs, write_bag
from support.messages import SMALL_RIG, verged_rig

PAIRS = wall_pairs(80)
OTHER_RIG = Rig.rectified(width=160, height=96, focal_px=150.0, baseline_m=0.2)


def read(path, **options):
    with open_recording([path], SourceOptions(**options)) as recording:
        events = list(recording.events())
    pairs = [event for event in events if isinstance(event, Pair)]
    return pairs, [event for event in events if isinstance(event, Skipped)], recording.notes


def numbers(pairs):
    """Which of PAIRS these are. Their pixels must be those too."""
    found = [(pair.stamp_ns - stamp(0)) // (stamp(1) - stamp(0)) for pair in pairs]
    for pair, number in zip(pairs, found, strict=True):
        np.testing.assert_array_equal((pair.left, pair.right), PAIRS[number])
    return found


def data_file(bag):
    return bag if bag.is_file() else next(path for path in bag.iterdir() if path.name != "metadata.yaml")


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("compressed", [False, True])
def test_every_container_gives_its_pairs_as_folder_file_and_without_metadata(tmp_path, container, compressed):
    bag = write_bag(tmp_path / "drive", stereo_messages(PAIRS[:3], compressed=compressed), container)
    before = contents(tmp_path)
    for path in (bag, data_file(bag)):
        pairs, skipped, notes = read(path)
        assert (numbers(pairs), skipped, notes) == ([0, 1, 2], [], [])
        assert (pairs[0].rig, pairs[0].frame_id) == (SMALL_RIG, "left_optical")
    assert contents(tmp_path) == before
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
        assert numbers(read(bag)[0]) == [0, 1, 2]


@pytest.mark.parametrize("container", ["mcap", "sqlite_file", "ros1"])
def test_a_split_bag_is_read_in_order_and_pairs_across_the_cuts(tmp_path, container):
    messages = stereo_messages(PAIRS[:18])
    (tmp_path / "drive").mkdir()
    for part in range(12):
        file = data_file(write_bag(tmp_path / f"drive_{part}", messages[6 * part : 6 * part + 6], container))
        file.rename(tmp_path / "drive" / file.name)
    pairs, skipped, _ = read(tmp_path / "drive")
    assert (numbers(pairs), skipped) == (list(range(18)), [])


@pytest.mark.parametrize("tuning", [{}, {"use_chunking": False}, {"use_statistics": False}, {"index_types": "CHUNK"}])
def test_mcap_files_from_mcaps_own_writer_are_read_however_it_is_tuned(tmp_path, tuning):
    mcap = pytest.importorskip("mcap.writer")
    if "index_types" in tuning:
        tuning = {"index_types": mcap.IndexType.CHUNK}
    with (
        (tmp_path / "tuned.mcap").open("wb") as file,
        Reader(write_bag(tmp_path / "a", stereo_messages(PAIRS[:3]))) as bag,
    ):
        writer = mcap.Writer(file, **tuning)
        writer.start("ros2")
        schemas = {
            c.msgtype: writer.register_schema(c.msgtype, "ros2msg", c.msgdef.data.encode()) for c in bag.connections
        }
        channels = {c.topic: writer.register_channel(c.topic, "cdr", schemas[c.msgtype]) for c in bag.connections}
        for connection, time_ns, data in sorted(bag.messages(), key=lambda message: message[0].topic):
            writer.add_message(channels[connection.topic], time_ns, data, time_ns)
        writer.finish()
    pairs, skipped, notes = read(tmp_path / "tuned.mcap")
    assert (numbers(pairs), skipped, notes) == ([0, 1, 2], [], [])


def test_a_folder_of_unrelated_bags_is_not_taken_for_one(tmp_path):
    for name in ("monday", "tuesday"):
        write_bag(tmp_path / name, stereo_messages(PAIRS[:1]), "ros1")
    with pytest.raises(StereoError, match="several recordings"):
        read(tmp_path)


def test_a_missing_part_and_a_broken_metadata_file_lose_nothing_else(tmp_path):
    bag = write_bag(tmp_path / "drive", stereo_messages(PAIRS[:2]))
    text = (bag / "metadata.yaml").read_text()
    (bag / "metadata.yaml").write_text(text.replace("  - drive.mcap", "  - drive.mcap\n  - drive_1.mcap"))
    assert read(bag)[2] == ["drive_1.mcap is listed in metadata.yaml but is missing"]
    (bag / "metadata.yaml").write_text(text[:100] + "\0{")
    assert numbers(read(bag)[0]) == [0, 1]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("share", [0.3, 0.62, 0.97])
def test_a_bag_cut_short_gives_the_frames_that_it_has(tmp_path, container, share):
    file = data_file(write_bag(tmp_path / "drive", stereo_messages(PAIRS), container))
    whole = file.read_bytes()
    file.write_bytes(whole[: int(share * len(whole))])
    if (container, share) == ("ros1_bz2", 0.3):  # bzip2 gives nothing before the end of its first block of 900 kB.
        with pytest.raises(StereoError, match="cut short"):
            read(file)
        return
    pairs, _, notes = read(file)
    block = 32 if container == "ros1_bz2" else 7 if CONTAINERS[container][1] not in (None, "NONE") else 2
    assert len(pairs) >= share * len(PAIRS) - block
    assert numbers(pairs) == list(range(len(pairs)))
    assert "cut short" in notes[0]
    assert file.read_bytes() == whole[: int(share * len(whole))]


def test_a_ros1_recorder_that_died_leaves_an_open_chunk(tmp_path):
    bag = write_bag(tmp_path / "drive", stereo_messages(PAIRS[:10]), "ros1")
    data = bytearray(bag.read_bytes())
    index, chunk = data.index(b"index_pos=") + 10, data.index(b"compression=none") - 16
    data[index : index + 8] = bytes(8)
    size_at = chunk + 4 + struct.unpack_from("<I", data, chunk)[0]
    end = size_at + 4 + struct.unpack_from("<I", data, size_at)[0]
    data[size_at : size_at + 4] = bytes(4)
    bag.with_suffix(".bag.active").write_bytes(data[: end - 2000])
    assert numbers(read(bag.with_suffix(".bag.active"))[0]) == list(range(9))


def test_messages_still_in_sqlites_journal_are_read_and_the_input_stays(tmp_path):
    file = data_file(write_bag(tmp_path / "drive", stereo_messages(PAIRS[:6]), "sqlite"))
    crashed = tmp_path / "crashed #1?"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 8").fetchall()
        database.execute("DELETE FROM messages WHERE id > 8")
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(file.parent, crashed)
    before = contents(crashed)
    assert numbers(read(crashed)[0]) == list(range(6))
    assert contents(crashed) == before
    pairs, _, notes = read(file.parent.rename(tmp_path / "100% #2?"))
    assert (len(pairs), notes) == (6, [])


def test_damage_in_the_middle_costs_only_its_chunk(tmp_path):
    file = data_file(write_bag(tmp_path / "drive", stereo_messages(PAIRS), "mcap_chunks"))
    data = bytearray(file.read_bytes())
    second = data.index(b"zstd", data.index(b"zstd") + 4)
    data[second + 12 : second + 16] = b"oops"
    file.write_bytes(data)
    pairs, _, notes = read(file)
    found = numbers(pairs)
    assert found == sorted(set(found))
    assert (found[0], found[-1], len(found)) == (0, 79, pytest.approx(47, abs=2))
    assert "damaged inside" in notes[0]


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.db3.zstd"])
@pytest.mark.parametrize("content", [b"", b"not a bag" * 100])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StereoError, match="0 messages could be read"):
        read(tmp_path / name)


@pytest.mark.parametrize("container", ["mcap", "ros1"])
def test_unpaired_and_unreadable_frames_are_named(tmp_path, container):
    messages = stereo_messages(PAIRS[:7])
    messages[8][3]["data"] = messages[8][3]["data"][:100]
    messages[12] = (*messages[12][:3], b"\0\1\0\0garbage")
    for place in (16, 18):
        messages[place][3].update(image_fields(PAIRS[4][0], messages[place][3]["header"]))
    messages[20][3].update(image_fields(PAIRS[5][0][:50], messages[20][3]["header"]))
    del messages[6]
    pairs, skipped, _ = read(write_bag(tmp_path / "drive", messages, container))
    assert numbers(pairs) == [0, 6]
    reasons = {(each.kind, each.name): each.reason for each in skipped}
    assert len(reasons) == 6
    assert reasons["unpaired", "/stereo/left/image_raw at 1700000000.100000000"] == "no partner"
    assert "has 100" in reasons["unreadable", "1700000000.200000000"]
    assert "damaged" in reasons["unreadable", "/stereo/left/image_raw at 1700000000.300000000"]
    assert reasons["unpaired", "/stereo/right/image_raw at 1700000000.300000000"] == "no partner"
    assert "identical" in reasons["unreadable", "1700000000.400000000"]
    assert "160x50" in reasons["unreadable", "1700000000.500000000"]


def test_a_topic_that_lags_far_behind_loses_nothing(tmp_path):
    late = [(t, k, n + 3 * 10**9 * ("right" in t), f) for t, k, n, f in stereo_messages(PAIRS[:40])]
    pairs, skipped, _ = read(write_bag(tmp_path / "drive", late))
    assert (numbers(pairs), skipped) == (list(range(40)), [])


def test_stamps_that_never_match_name_the_flags_that_accept_them(tmp_path):
    bag = write_bag(tmp_path / "drive", stereo_messages(PAIRS[:5], skew_ns=2_000_000))
    advice = r"2 ms.* --approximate-sync --approximate-sync-tolerance-seconds 0\.003"
    with open_recording([bag]) as recording, pytest.raises(StereoError, match=advice):
        recording.first_pair()
    pairs, *_ = read(bag, input=InputSettings(approximate_sync=True))
    assert [pair.skew_ns for pair in pairs] == [2_000_000] * 5


@pytest.mark.parametrize("container", ["mcap", "sqlite", "ros1"])
def test_start_end_and_every_with_calibrations_sent_once(tmp_path, container):
    messages = [m for m in stereo_messages(PAIRS) if m[1] == IMAGE or m[2] == stamp(0)]
    messages += [m for m in stereo_messages(PAIRS, OTHER_RIG) if m[1] == INFO and m[2] == stamp(62)]
    bag = write_bag(tmp_path / "drive", messages, container)
    pairs, skipped, _ = read(bag, selection=Selection(start=5.7, end=6.6, every=3))
    assert (numbers(pairs), skipped) == ([57, 60, 63], [])
    assert [pair.rig for pair in pairs] == [SMALL_RIG, SMALL_RIG, OTHER_RIG]
    assert pairs[0].rig is pairs[1].rig


@pytest.mark.parametrize("own_stamps", [True, False])
def test_a_new_calibration_is_never_half_applied(tmp_path, own_stamps):
    messages = stereo_messages(PAIRS[:4])[:8] + stereo_messages(PAIRS[:4], OTHER_RIG)[8:]
    for _, kind, _, fields in messages:
        if kind == INFO and not own_stamps:
            fields["header"] = header_fields(0, "")
    pairs, skipped, _ = read(write_bag(tmp_path / "drive", messages))
    assert ([pair.rig for pair in pairs], skipped) == ([SMALL_RIG] * 2 + [OTHER_RIG] * 2, [])


def test_rectified_topics_are_not_rectified_again(tmp_path):
    rig = verged_rig((160, 96))
    for image, expected in (("image_raw", rig), ("image_rect_color", rig.as_rectified())):
        assert read(write_bag(tmp_path / image, stereo_messages(PAIRS[:1], rig, image=image)))[0][0].rig == expected


@pytest.mark.parametrize("swap", [False, True])
def test_one_topic_with_both_views(tmp_path, swap):
    infos = [message for message in stereo_messages(PAIRS[:1]) if message[1] == INFO]
    joined = np.hstack(PAIRS[0][:: -1 if swap else 1])
    frame = "/stereo/image_raw", IMAGE, stamp(0), image_fields(joined, header_fields(stamp(0), "camera"))
    bag = write_bag(tmp_path / "drive", [frame, *infos])
    with pytest.raises(StereoError, match="--layout side_by_side"):
        read(bag)
    assert numbers(read(bag, input=replace(InputSettings(layout="side_by_side"), swap_cameras=swap))[0]) == [0]


@pytest.mark.parametrize("name", ["raw.bag", "compressed.bag"])
def test_real_bags_without_a_pair_list_their_images(data, name):
    with pytest.raises(StereoError, match=r"(?s)no stereo pair.*/spot/camera/frontleft/image"):
        read(data / "bags_not_stereo" / name)
