"""Each sensor's clean-air baseline and lag, and the file that keeps them."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError
from plume_common.files import written_whole
from plume_locator.board import mq3

FORMAT_VERSION = 1
SATURATED_SHARE = 0.995  # of full scale
CLEAN_AIR_S = 10.0

_FINE_SCALE = 2**14  # so that one conversion serves every ADC width, and volts too
_FEWEST_READINGS = 4
_STEADY_SPREAD = 0.1  # of the level
_STEADY_SHARE = 2 / 1023  # a low level may wander by two counts
_MOST_CLEAN_AIR_SHARE = 0.9


@dataclass(frozen=True)
class SensorCalibration:
    clean_air_resistance: float | None = None  # in multiples of the load resistor
    rise_s: float | None = None
    recovery_s: float | None = None


Calibration = tuple[SensorCalibration, ...]


def for_channels(calibration: Calibration, count: int) -> Calibration:
    """Exactly `count` entries, with empty ones for any that are missing."""
    return (calibration + (SensorCalibration(),) * count)[:count]


def baselines(calibration: Calibration) -> list[float]:
    """Clean-air resistances, a typical one standing in for any that was never measured."""
    return [sensor.clean_air_resistance or mq3.TYPICAL_CLEAN_AIR_RESISTANCE for sensor in calibration]


def resistance_from_share(share_of_full_scale: ArrayLike) -> NDArray[np.float64]:
    return mq3.resistance_from_counts(np.multiply(share_of_full_scale, _FINE_SCALE), _FINE_SCALE)


def with_clean_air(calibration: Calibration, shares: Sequence[Sequence[float] | None]) -> Calibration:
    """New baselines from rows of readings, as shares of full scale. Refuses air that is plainly not clean."""
    if len(shares) < _FEWEST_READINGS:
        raise InputError(
            f"only {len(shares)} readings to calibrate from; wait a little, or measure for longer"
        )
    if None in shares:
        raise InputError(
            "the sketch sends concentrations, which need no baseline; send counts to calibrate here"
        )
    measured = []
    for sensor, levels in enumerate(np.array(shares).T):
        level = float(np.median(levels))
        if not 0 < level < _MOST_CLEAN_AIR_SHARE:
            raise InputError(
                f"sensor {sensor} reads {level:.0%} of full scale, which clean air does not; "
                "air the room, and check its wiring"
            )
        spread = np.ptp([np.mean(part) for part in np.array_split(levels, _FEWEST_READINGS)])
        if spread > max(_STEADY_SPREAD * level, _STEADY_SHARE):
            raise InputError(
                f"sensor {sensor} moved by {spread / level:.0%}, so it is still warming up or there is gas; "
                "try again in clean air"
            )
        measured.append(float(resistance_from_share(level)))
    return tuple(
        replace(sensor, clean_air_resistance=baseline)
        for sensor, baseline in zip(for_channels(calibration, len(measured)), measured, strict=True)
    )


def describe_clean_air(calibration: Calibration, full_scale_counts: int) -> str:
    counts = mq3.counts_from_resistance(baselines(calibration), full_scale_counts)
    return "clean air reads " + ", ".join(f"{value:.1f}" for value in counts) + " counts"


def load_calibration(path: Path) -> Calibration:
    """Empty if there is no such file."""
    try:
        content = yaml.safe_load(path.read_bytes())
        if float(content["version"]) != FORMAT_VERSION:
            raise InputError(
                f"{path} has version {content['version']} and this release reads {FORMAT_VERSION}; "
                "update plume_locator, or delete the file and calibrate again"
            )
        return tuple(
            SensorCalibration(
                **{name: _positive(value) for name, value in sensor.items() if value is not None}
            )
            for sensor in content["sensors"]
        )
    except FileNotFoundError:
        return ()
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); correct calibration_file") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}; correct it, or delete the file") from None
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError):
        raise InputError(
            f"{path} is not a calibration file with a version and positive numbers; "
            "correct it, or delete it and calibrate again"
        ) from None


def save_calibration(path: Path, calibration: Calibration) -> None:
    sensors = [
        {name: float(f"{value:.5g}") for name, value in asdict(sensor).items() if value is not None}
        for sensor in calibration
    ]
    text = yaml.safe_dump({"version": FORMAT_VERSION, "sensors": sensors}, sort_keys=False)
    try:
        with written_whole(path) as draft:
            draft.write_text("# plume_locator sensor calibration; see docs/sensors.md\n" + text, "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}); choose another calibration_file") from None


def _positive(value: float | str) -> float:
    if not 0 < float(value) < math.inf:
        raise ValueError
    return float(value)
