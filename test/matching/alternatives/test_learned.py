"""Tiny networks that really compute disparity: a correlation volume and a soft argmin, in each family's wrapping."""

import cv2
import numpy as np
import pytest

from stereo_depth_ros import StereoError
from stereo_depth_ros.depth.status import Status
from stereo_depth_ros.evaluation.scenes.variety import random_scene
from support.slabs import slab_pair, stereo_for

pytest.importorskip("onnxruntime")
onnx = pytest.importorskip("onnx")

DISPARITIES = 24
MEAN, SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class Graph:
    def __init__(self):
        self.nodes, self.constants, self.inputs = [], [], []

    def input(self, name, shape):
        self.inputs.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def op(self, kind, *arguments, **attributes):
        names = [each if isinstance(each, str) else self.constant(each) for each in arguments]
        self.nodes.append(onnx.helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        array = np.asarray(value, np.int64 if isinstance(value, list) else np.float32)
        self.constants.append(onnx.numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def pooled(self, image, side):
        return self.op("AveragePool", image, kernel_shape=[side] * 2, pads=[side // 2] * 4)

    def disparity(self, left, right):
        """From levels of 0 to 255. Clipping makes any other scale fail, as it would a trained network."""
        features = []
        for image in left, right:
            grey = self.op("Clip", self.op("ReduceMean", image, axes=[1]), 4.0, 255.0)
            features.append(self.op("Tanh", self.op("Mul", self.op("Sub", grey, self.pooled(grey, 5)), 0.1)))
        shifted = [self.op("Pad", features[1], [0, 0, 0, d, 0, 0, 0, -d]) for d in range(DISPARITIES)]
        volume = self.pooled(self.op("Mul", features[0], self.op("Concat", *shifted, axis=1)), 9)
        weights = self.op("Softmax", self.op("Mul", volume, 100.0), axis=1)
        return self.op("ReduceSum", self.op("Mul", weights, np.arange(DISPARITIES).reshape(-1, 1, 1)), [1])

    def save(self, path, *outputs):
        declared = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = onnx.helper.make_graph(self.nodes, "stereo", self.inputs, declared, self.constants)
        onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=7), path)
        return path


def two_inputs(graph, size=("height", "width")):
    return [graph.disparity(*(graph.input(name, [1, 3, *size]) for name in ("left", "right")))]


def right_first(graph):
    right, left = (graph.input(name, [1, 1, 64, 160]) for name in ("right", "left"))
    return [graph.disparity(left, right)]


def raft_stereo(graph):
    """Negative flow, after a coarse one. Pooling and enlarging loses rows unless the size is a multiple of 32."""
    flow = graph.op("Neg", *two_inputs(graph))
    coarse = graph.op("AveragePool", flow, kernel_shape=[32, 32], strides=[32, 32])
    enlarged = graph.op("Resize", coarse, "", np.array([1, 1, 32, 32]))
    return [coarse, graph.op("Add", flow, graph.op("Mul", enlarged, 0.0))]


def crestereo(graph):
    for name in "init_left", "init_right":
        graph.input(name, [1, 3, 32, 80])
    [disparity] = two_inputs(graph, (64, 160))
    return [graph.op("Concat", disparity, graph.op("Mul", disparity, 0.0), axis=1)]


def hitnet(graph, channels=3, channels_last=False):
    stack = graph.input("input", [1, 64, 160, 2 * channels] if channels_last else [1, 2 * channels, 64, 160])
    stack = graph.op("Mul", graph.op("Transpose", stack, perm=[0, 3, 1, 2]) if channels_last else stack, 255.0)
    left, right = (graph.op("Slice", stack, [i * channels], [(i + 1) * channels], [1]) for i in (0, 1))
    return [graph.op("Transpose", graph.disparity(left, right), perm=[0, 2, 3, 1])]


def grey_hitnet(graph):
    return hitnet(graph, 1, channels_last=True)


def imagenet(graph):
    images = [graph.op("Mul", graph.input(name, [1, 3, 64, 160]), 255 * SPREAD[:, None, None]) for name in "ab"]
    return [graph.disparity(*(graph.op("Add", image, 255 * MEAN[:, None, None]) for image in images))]


@pytest.fixture
def compute(tmp_path):
    def run(build, left, right, **settings):
        graph = Graph()
        path = graph.save(tmp_path / "network.onnx", *build(graph))
        return stereo_for(left, matcher="onnx", model_file=path, **settings).compute(left, right)

    return run


def assert_measured(frame, truth, tolerance_px=0.5):
    error = abs(frame.disparity - truth)
    assert (error < tolerance_px).mean() > 0.6 and (error > 2).mean() < 0.02


@pytest.mark.parametrize("build", [two_inputs, right_first, raft_stereo, crestereo, hitnet, grey_hitnet])
def test_each_family_needs_no_settings(compute, build):
    left, right, truth = slab_pair(shape=(70, 160))
    assert_measured(compute(build, left, right), truth)


@pytest.mark.parametrize("cost", ["census", "sad", "ssd", "zncc"])
def test_confidence_and_sigma_hold_for_a_network_that_they_were_not_fitted_on(compute, cost):
    gaps, covered = [], []
    for seed in range(4):
        scene = random_scene(seed, size=(200, 96), disparity_range=DISPARITIES)
        frame = compute(two_inputs, scene.left, scene.right, cost=cost, min_confidence=0)
        error = abs(frame.disparity - scene.disparity)
        gaps.append((frame.confidence - (error <= 2))[np.isfinite(error)])
        covered.append((error <= frame.sigma_d)[(error <= 2) & (frame.confidence > 0.7)])
    assert -0.2 < np.concatenate(gaps).mean() < 0.05
    assert 0.58 < np.concatenate(covered).mean() < 0.88


def test_other_levels_are_refused_until_they_are_named(compute):
    left, right, truth = slab_pair()
    assert_measured(compute(imagenet, left, right, model_levels="imagenet"), truth)
    with pytest.raises(StereoError, match="in a pair that has 6. Set model_levels"):
        compute(two_inputs, left, right, model_levels="unit")


def test_resizing_scales_the_disparity_back(compute):
    left, right, truth = (cv2.resize(image, (320, 96), interpolation=cv2.INTER_NEAREST) for image in slab_pair())
    assert_measured(compute(lambda graph: two_inputs(graph, (64, 160)), left, right), 2 * truth, 1)


@pytest.mark.parametrize(("wall_px", "first"), [(-14, -20), (34, 30)])
def test_the_search_may_start_anywhere(compute, wall_px, first):
    left, right, truth = slab_pair(wall_px, wall_px + 8, shape=(64, 256))
    frame = compute(two_inputs, left, right, right_cx_shift=-first)
    assert_measured(frame, truth)
    assert np.isfinite(frame.disparity[:, max(wall_px, 0) + 2 :][:, :4]).mean() > 0.5


def test_the_mirrored_pair_finds_what_is_occluded(compute):
    left, right, _ = slab_pair(2, 18)
    hidden = np.s_[22:42, 57:67]
    checked = compute(two_inputs, left, right, min_confidence=0, speckle_size=0)
    unchecked = compute(two_inputs, left, right, min_confidence=0, speckle_size=0, disp12_max_diff=-1)
    assert (checked.status[hidden] == Status.OCCLUDED).mean() > 0.7
    assert np.isfinite(unchecked.disparity[hidden]).mean() > 0.7


def test_disparities_beyond_the_search_are_not_published(compute):
    left, right, _ = slab_pair(4, 21)
    assert np.nanmax(compute(two_inputs, left, right, disparity_range=16, min_confidence=0).disparity) < 16


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda graph: [graph.input("flow_init", [1, 2, 8, 8]), *two_inputs(graph)], "has the inputs .*flow_init"),
        (lambda graph: [graph.op("Neg", graph.input("image", [1, 3, 8, 8]))], "not an image with 2 or 6 channels"),
        (lambda graph: [graph.op("GlobalMaxPool", *two_inputs(graph))], "disparities at the input's size"),
        (lambda graph: [graph.op("Div", *two_inputs(graph), 24.0)], "gives disparity in pixels"),
    ],
)
def test_a_network_of_another_kind_is_refused(compute, build, message):
    with pytest.raises(StereoError, match=message):
        compute(build, *slab_pair()[:2])


def test_a_missing_or_broken_file_is_refused(tmp_path):
    (tmp_path / "weights.pth").write_bytes(b"not a network")
    for name, message in (None, "needs a network"), ("absent.onnx", "there is no file"), ("weights.pth", "cannot load"):
        with pytest.raises(StereoError, match=message):
            stereo_for(slab_pair()[0], matcher="onnx", model_file=name and tmp_path / name)
