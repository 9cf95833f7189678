import csv
import re
from types import SimpleNamespace

import numpy as np
import pytest

from stereo_depth_ros.recordings.charts import Line, chart, x_of
from stereo_depth_ros.recordings.history import MOST_SNAPSHOTS, History, photometric_error
from support.bags import run, stereo_messages, wall_pairs, write_bag
from support.browser import open_page
from support.messages import shifted_pair

HOSTILE = "<img src=x onerror=document.title=1>&\"'$a$"
LAYERS = ("image", "depth", "sigma_z", "confidence", "status")


def frame_of(left, right, disparity, vertical=False, valid=True):
    flat = np.full(left.shape, disparity, np.float32)
    status = np.full(left.shape, not valid, np.uint8)
    status[:10] = status[:, :10] = 1
    layers = dict.fromkeys(("disparity", "depth", "sigma_z", "confidence"), flat)
    rig = SimpleNamespace(vertical=vertical)
    return SimpleNamespace(left_rect=left, left_color=left, right_rect=right, status=status, rig=rig, **layers)


def test_the_photometric_error_tells_right_disparities_from_wrong_ones_whatever_the_exposure():
    left, right = shifted_pair(disparity=8)
    assert photometric_error(frame_of(left, right, 8)) == 0
    assert photometric_error(frame_of(left.T.copy(), right.T.copy(), 8, vertical=True)) == 0
    assert photometric_error(frame_of(left.astype(np.uint16) * 16, right.astype(np.uint16) * 9, 8)) < 1e-4
    assert photometric_error(frame_of(left, right, 10)) > 0.1
    assert np.isnan(photometric_error(frame_of(left, right, 8, valid=False)))


@pytest.mark.parametrize("expected", [None, 3, 500])
def test_snapshots_stay_few_and_spread_and_include_the_worst(expected):
    history, (left, right) = History(expected), shifted_pair((32, 24))
    for row in range(500):
        pair = SimpleNamespace(time_s=row, skew_ns=0, name=str(row))
        history.add(pair, frame_of(left, right, 5 if row == 77 else 8, valid=row != 331), None)
    rows = {snapshot.row: remark for snapshot, remark in history.snapshots(500)}
    assert MOST_SNAPSHOTS / 2 <= len(rows) <= MOST_SNAPSHOTS + 2
    assert np.diff([*rows, 500]).max() <= 2 * 500 / MOST_SNAPSHOTS
    assert (rows[77], rows[331]) == ("largest photometric error", "fewest valid pixels")


def test_a_chart_of_a_long_recording_is_small_and_still_shows_one_bad_frame():
    values = np.full(200_000, 100.0)
    values[[50_000, 7]] = 0, np.nan
    svg = chart("Valid", np.arange(values.size), (0, values.size), [Line(values)], 0, 100)
    points = np.array([point.split(",") for point in re.search('polyline points="(.*?)"', svg)[1].split()], float)
    (lowest,) = points[points[:, 1] > points[0, 1]]
    assert lowest[0] == pytest.approx(x_of(50_000, (0, values.size)), abs=1)
    assert len(svg) < 40_000


def test_the_report_steps_through_frames_in_a_browser_and_names_stay_text(tmp_path, out):
    messages = stereo_messages(wall_pairs(5), namespace=f"/</script>{HOSTILE}", skew_ns=2_000_000)
    bag = write_bag(tmp_path / "drive", messages[:-2]).rename(tmp_path / HOSTILE)
    assert run(bag, "--out", out, "--approximate-sync") == 0
    rows = list(csv.DictReader((out / "frames.csv").read_text().splitlines()))
    assert [float(row["skew_ms"]) for row in rows] == [2.0] * 4
    alone = (out / "report.html").rename(tmp_path / "alone.html")
    with open_page(alone) as browser:
        from selenium.webdriver import ActionChains

        def element(name):
            return browser.find_element("id", name)

        def shown():
            return element("caption").text.partition(",")[0], {element(name).get_attribute("src") for name in LAYERS}

        assert browser.title == f"Stereo depth of {HOSTILE}"
        assert f"/</script>{HOSTILE}/left/image_raw" in browser.find_element("class name", "warning").text
        first, cursor_x = shown(), element("cursor").location["x"]
        assert (first[0], len(first[1])) == ("Pair 1", 5)
        assert float(element("share-0").text[:-1]) == pytest.approx(100 * float(rows[0]["valid_share"]), abs=0.06)
        element("next").click()
        assert shown()[0] == "Pair 2"
        assert not shown()[1] & first[1]
        assert element("cursor").location["x"] > cursor_x
        browser.find_element("tag name", "body").send_keys("\ue014" * 5)  # the right arrow, past the end
        assert shown()[0] == "Pair 4"
        assert len(browser.find_elements("css selector", "#plots polyline")) == 6
        ActionChains(browser).move_to_element_with_offset(element("plots"), -150, 0).click().perform()
        assert shown()[0] == "Pair 2"
        element("previous").click()
        assert shown() == first
        every_image = "return [...document.images].every(i => i.src.startsWith('data:') && i.naturalWidth > 0)"
        assert browser.execute_script(every_image)
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
