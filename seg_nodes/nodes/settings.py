"""Settings of the segmentation nodes."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting
from seg_nodes.cloud.settings import CloudSettings, RangeSettings
from seg_nodes.objects.settings import ObjectSettings


@dataclass(frozen=True)
class StreamSettings(Settings):
    stream: bool = setting(
        False, "Also segment the newest message on the input topic, and publish the result on `~/labels`."
    )
    stream_reliable: bool = setting(
        False,
        "Subscribe reliably, for large messages on a lossy link. A best-effort publisher is then not heard.",
    )


@dataclass(frozen=True)
class CloudNodeSettings(ObjectSettings, RangeSettings, CloudSettings):
    pass
