"""Builds with colcon and with pip. package.xml owns the version, description and licence."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "stereo_depth_ros"
manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))

setup(
    name=NAME,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    maintainer=manifest.findtext("maintainer"),
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["*.json", "*.npz", "*.html", "*.js", "*.css"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", sorted(map(str, Path("launch").glob("*.launch.py")))),
        (f"share/{NAME}/config", sorted(map(str, Path("config").glob("*.*")))),
    ],
    # requirements/oldest.txt tests these floors.
    install_requires=[
        "matplotlib>=3.5.1",
        "numba>=0.60",
        "numpy>=1.22.4",
        "opencv-python-headless>=4.5.4",
        "pillow>=9.0.1",
        "pyyaml>=5.4",
        "rosbags>=0.11.9,<0.12",  # reading damaged bags uses its record parsers
        "tqdm>=4.57",
    ],
    extras_require={
        "cluster": ["distributed"],
        # numba-cuda 0.30 needs np.row_stack, which NumPy 2.5 removed.
        "cuda12": ["numba-cuda[cu12]>=0.30", "numpy<2.5"],
        "cuda13": ["numba-cuda[cu13]>=0.30", "numpy<2.5"],
        "demo": ["scikit-image>=0.19"],
        "graph-cut": ["ortools>=9.4"],
        "onnx": ["onnxruntime"],
        "lint": ["import-linter", "mypy", "ruff", "types-PyYAML"],
        # colcon finds pytest through this extra. Jazzy's launch_testing needs it below 9.
        "test": ["pytest>=7,<9", "greenlet", "mcap", "onnx", "scikit-image>=0.19", "scipy", "selenium"],
    },
    entry_points={
        "console_scripts": [
            f"stereo-depth = {NAME}.cli.main:main",
            f"stereo_depth_node = {NAME}.ros.depth_node:main",
            f"drift_monitor_node = {NAME}.ros.drift_node:main",
            f"bag_player_node = {NAME}.ros.player:main",
        ]
    },
)
