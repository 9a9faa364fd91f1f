"""Settings that all three segmentation nodes have."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting


@dataclass(frozen=True)
class StreamSettings(Settings):
    stream: bool = setting(
        False, "Also segment the newest message on the input topic, and publish the result on `~/labels`."
    )
    stream_reliable: bool = setting(
        False,
        "Subscribe reliably, for large messages on a lossy link. A best-effort publisher is then not heard.",
    )
