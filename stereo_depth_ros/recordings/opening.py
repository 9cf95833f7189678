"""Tell from paths what kind of recording they are, and open it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import StereoError
from .bags.files import bag_files
from .folders import FileRecording, Shot, images_in, is_image, timed
from .options import SourceOptions
from .sequences import calibration_beside, find_layout, kitti_cameras, listed_stamps
from .source import Recording
from .video import VIDEO_SUFFIXES, VideoRecording


def group_paths(paths: Sequence[Path], options: SourceOptions) -> list[tuple[Path, ...]]:
    """Split a command's paths into recordings: two images or image folders are one, and all else one each."""
    if len(paths) == 2 and options.input.layout == "separate" and any(map(_is_one_view, paths)):
        return [tuple(paths)]
    if len(paths) == 2 and all(map(_is_video, paths)) and options.input.layout == "separate":
        raise StereoError(
            "a video must hold both views. If each of these does, add --layout side_by_side; if they are the left "
            "and the right camera, join them, as with ffmpeg's hstack filter"
        )
    if len(paths) > 2 and is_single_pair(paths) and options.input.layout == "separate":
        raise StereoError(f"{len(paths)} images were given. Name one left and one right image, or their folders")
    return [(path,) for path in paths]


def recording_name(paths: Sequence[Path]) -> str:
    """What a recording is called in messages and in the output."""
    path = paths[0] if paths[0].name not in ("", "..") else paths[0].resolve()
    return path.name if path.is_dir() else Path(path.name.removesuffix(".zstd").removesuffix(".active")).stem


def is_single_pair(paths: Sequence[Path]) -> bool:
    """Whether the paths are image files, and so one pair."""
    return all(is_image(path) and not path.is_dir() for path in paths)


def open_recording(paths: Sequence[Path], options: SourceOptions | None = None) -> Recording:
    """Open a bag, video, sequence folder, or the left and right images or folders."""
    options, name, path = options or SourceOptions(), recording_name(paths), paths[0]
    for each in paths:
        if not each.exists():
            raise StereoError(f"{each} does not exist")
    if len(paths) == 1 and bag_files(path):
        from .bags.source import BagRecording  # rosbags takes a while to import.

        return BagRecording(name, path, options)
    if options.topics or options.info_topics:
        raise StereoError(f"--topics and --info-topics are for bags, and {path} is not one")
    if len(paths) == 2 and paths[0].samefile(paths[1]):
        raise StereoError(f"{path} is given as both left and right; name the other camera's too")
    if len(paths) == 1 and _is_video(path):
        return VideoRecording(name, path, _calibrated(options, (), path))
    views, calibration = _views(paths, options.input.layout)
    options = _calibrated(options, calibration, path)
    options = replace(options, cameras=options.cameras or kitti_cameras(views, options.calibration[0]))
    if is_single_pair(paths):
        return FileRecording(name, paths, [[Shot(each, 0)] for each in paths], options)
    folders = dict.fromkeys([*paths, *(files[0].parent for files in views)])
    return FileRecording(name, list(folders), timed(views, options.selection.frame_rate, listed_stamps(views)), options)


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def _is_one_view(path: Path) -> bool:
    if not path.is_dir():
        return is_image(path)
    return bool(_images_of(path)) and not bag_files(path) and not find_layout(path)


def _images_of(folder: Path) -> list[Path]:
    return images_in(folder) or images_in(folder / "data")


def _views(paths: Sequence[Path], layout: str) -> tuple[list[list[Path]], tuple[Path, ...]]:
    """The image files of each camera, or of both at once, and the calibration that lies with them."""
    if len(paths) == 1 and layout == "separate":
        found = find_layout(paths[0]) if paths[0].is_dir() else None
        if found:
            return found.views, found.calibration
        if _is_one_view(paths[0]):
            raise StereoError(
                f"{paths[0]} is one camera's. Name the left and the right, or add --layout side_by_side if each "
                "image holds both views"
            )
        raise StereoError(
            f"{paths[0]} is not a bag (.mcap, .db3, .bag or their folder), a video, or a EuRoC or KITTI sequence. "
            "For image folders name the left and the right one; for several recordings name each"
        )
    views = [[path] if is_single_pair(paths) else _images_of(path) for path in paths]
    if not all(views):
        raise StereoError(f"give two image files, or two folders with images; {paths[views.index([])]} is neither")
    return views, calibration_beside(views)


def _calibrated(options: SourceOptions, found: tuple[Path, ...], path: Path) -> SourceOptions:
    if not options.calibration and not found:
        raise StereoError(f"{path} has no calibration. Add --calibration with its file, or its left and right files")
    return replace(options, calibration=options.calibration or found)
