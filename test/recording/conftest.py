import numpy as np
import pytest

from plume_locator.core.readings import Readings
from plume_locator.recording.load import load_recording
from plume_locator.recording.settings import RecordingSettings


@pytest.fixture
def sweep():
    """Two sensors carried to and fro through a plume that blows from (1, 2, 0.4) towards +x."""
    t_s = np.repeat(100 + np.arange(400) * 0.5, 2)
    phase = (t_s - 100) / 200
    sensor = np.tile([0, 1], 400)
    position_m = np.column_stack([4.5 - 4 * phase, 2 + 1.2 * np.sin(40 * phase), 0.3 + 0.6 * sensor])
    along_m, across_m, up_m = (position_m - (1, 2, 0.4)).T
    width_m = 0.12 + 0.2 * np.abs(along_m)
    plume = np.exp(-(across_m**2 + up_m**2) / (2 * width_m**2) + 8 * np.minimum(along_m, 0)) / width_m**2
    value = 0.4 + plume + np.random.default_rng(0).normal(0, 0.005, len(t_s))
    return Readings(position_m, value, t_s, sensor, saturated=np.zeros(len(t_s), dtype=bool))


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        paths = [tmp_path / f"{name}.csv" for name in "abc"[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return load_recording(paths, RecordingSettings(**options))

    return read
