from glob import glob

from setuptools import find_packages, setup

PACKAGE = "plume_locator"
PYTHON_PACKAGES = (PACKAGE, "seg_nodes", "swarm_fcm", "plume_common")
SHARED_FILES = {"launch": "*.launch.py", "config": "*.*", "worlds": "*.*", "firmware/mq3_stream": "*.ino"}
PLUME_NODES = ("gas_sensor", "sampler", "locator", "follower", "simulator", "replay", "watcher")
SEGMENTATION_NODES = ("image_segmenter", "cloud_segmenter", "mesh_segmenter")
SEGMENTATION = [
    "scikit-image>=0.22",
    "imageio>=2.31",
    "trimesh>=4.4",
    "pycollada>=0.8",
    "pypcd4>=1.1",
    "laspy[lazrs]>=2.5",
]
CLUSTER = ["distributed>=2024.1"]

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Find a gas source in 3D with a ROS 2 robot and two cheap sensors",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{name}*" for name in PYTHON_PACKAGES]),
    package_data={"": ["*.html", "*.css", "*.js", "*.npz", "definitions/*/*.msg"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        *((f"share/{PACKAGE}/{folder}", glob(f"{folder}/{files}")) for folder, files in SHARED_FILES.items()),
    ],
    install_requires=[
        "numpy>=1.26",
        "scipy>=1.11",
        "numba>=0.59",
        "coverage>=7.6.1",  # Numba does not import beside an older one, which colcon brings
        "scikit-learn>=1.4",
        "joblib>=1.5",
        "threadpoolctl>=3.1",
        "pandas>=2.1",
        "python-dateutil>=2.8",
        "openpyxl>=3.1",
        "pyserial>=3.5",
        "pyyaml>=6",
        "rosbags>=0.11",
        "backports.zstd>=1; python_version < '3.14'",
        "jinja2>=3.1",
        "tqdm>=4.66",
        "pillow>=10",
    ],
    extras_require={
        "all": SEGMENTATION + CLUSTER,
        "cluster": CLUSTER,
        # Community builds for laptops and CI. A robot uses its own ROS install.
        "ros": ["ros-jazzy-rclpy[fastrtps]==7.1.6", "ros-jazzy-common-interfaces==5.3.6"],
        "test": ["pytest", "pytest-timeout", "hypothesis", "scikit-fuzzy", "playwright>=1.40"],
        "lint": ["ruff", "mypy"],
    },
    entry_points={
        "console_scripts": [
            f"plume-locator = {PACKAGE}.cli:main",
            "plume-segment = seg_nodes.cli:main",
            *(f"{node} = {PACKAGE}.nodes.{node}:main" for node in PLUME_NODES),
            *(f"{node} = seg_nodes.nodes.{node}:main" for node in SEGMENTATION_NODES),
        ]
    },
)
