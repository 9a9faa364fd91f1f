"""Settings of image segmentation."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting

METHODS = ("regions", "frfcm", "imfpso")
MAX_CLUSTERS = 64
MAX_PIXELS = 36_000_000  # above 8K video; the default method needs about 100 bytes a pixel


@dataclass(frozen=True)
class ImageSettings(Settings):
    method: str = setting(
        "regions",
        "`regions` measures best, `imfpso` is the fastest, and `frfcm` lies between them.",
        choices=METHODS,
    )
    n_clusters: int = setting(0, "Number of clusters; 0 picks it.", low=0, high=MAX_CLUSTERS)
    max_clusters: int = setting(24, "The most clusters that may be picked.", low=2, high=MAX_CLUSTERS)
    smoothing: float = setting(
        1.0, "For `regions`: more gives larger regions, and less keeps finer detail.", low=0.01, high=100
    )
    zero_is_invalid: bool = setting(
        False, "Leave out pixels that are 0, as in a depth image. Always so for the encoding 16UC1."
    )
    ignore_alpha: bool = setting(
        False, "Segment transparent pixels too, for a camera that leaves its alpha channel at 0."
    )
    m: float = setting(2.0, "Fuzziness of the memberships.", low=1.1, high=5)
    seed: int = setting(0, "Seed of the random numbers.", low=0)


@dataclass(frozen=True)
class ImageNodeSettings(ImageSettings):
    steady: bool = setting(
        True, "Node only: carry the stream's labels from frame to frame. If false, each frame stands alone."
    )
