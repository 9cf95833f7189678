import pytest

from stereo_depth_ros import StereoError
from stereo_depth_ros.recordings.destination import LEDGER, Destination, claim_file
from support.bags import contents

NAMES = ("report.html", "depth")


@pytest.fixture
def result(out):
    destination = Destination(out, NAMES)
    for name in ("report.html", "depth/1.tiff", "depth/2.tiff"):
        destination.write(name, b"old")
    return out


def files(folder):
    return {name: data for name, data in contents(folder).items() if name != LEDGER}


def test_a_result_stays_without_force_and_until_the_next_is_written(result):
    before = contents(result)
    with pytest.raises(StereoError, match="--force"):
        Destination(result, NAMES)
    Destination(result, NAMES, force=True)
    assert contents(result) == before


def test_force_removes_our_files_and_no_others(result):
    for name in ("notes.txt", "depth/notes.txt"):
        (result / name).write_bytes(b"mine")
    Destination(result, ["drift.png"]).write("drift.png", b"another command's")
    Destination(result, NAMES, force=True).write("depth/1.tiff", b"new")
    expected = {"notes.txt": b"mine", "depth/notes.txt": b"mine", "drift.png": b"another command's"}
    assert files(result) == {**expected, "depth/1.tiff": b"new"}
    Destination(result, ["drift.png"], force=True).write("drift.png", b"again")


@pytest.mark.parametrize("name", ["report.html", "depth/1.tiff"])
def test_force_does_not_overwrite_a_file_that_we_did_not_write(out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_bytes(b"mine")
    with pytest.raises(StereoError, match="not a result of stereo-depth"):
        Destination(out, NAMES, force=True).write(name, b"new")
    assert files(out) == {name: b"mine"}


def test_force_does_not_touch_an_input_even_if_we_wrote_it(result, tmp_path):
    (tmp_path / "link").symlink_to(result / "depth")
    for source in (result / "depth/1.tiff", tmp_path / "link", result):
        with pytest.raises(StereoError, match="input"):
            Destination(result, NAMES, force=True, inputs=[source])


def test_the_ledger_cannot_lead_out_of_its_folder(result, tmp_path):
    (tmp_path / "mine").write_bytes(b"mine")
    (result / "depth/link").symlink_to(tmp_path)
    with (result / LEDGER).open("a") as ledger:
        ledger.write(f'"depth/../../mine"\n"depth/link/mine"\n"{tmp_path}/mine"\n"depth/cut sho')
    Destination(result, NAMES, force=True).write("report.html", b"new")
    assert (tmp_path / "mine").read_bytes() == b"mine"


def test_a_named_file_needs_force_and_is_never_an_input(tmp_path):
    path = claim_file(tmp_path / "new/plot.png")
    path.write_bytes(b"old")
    with pytest.raises(StereoError, match="--force"):
        claim_file(path)
    with pytest.raises(StereoError, match="input"):
        claim_file(path, force=True, inputs=[path])
    with pytest.raises(StereoError, match="is a file"):
        Destination(path, NAMES, force=True)
    assert claim_file(path, force=True) == path
