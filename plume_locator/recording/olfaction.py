"""The concentration that an olfaction_msgs/GasSensor message stands for."""

import math
from typing import Any

from plume_common.errors import InputError
from plume_locator.board import mq3
from plume_locator.board.calibration import SATURATED_SHARE, resistance_from_share

_VOLT, _PPM, _PPB, _OHM = 1, 3, 4, 5
_CLIMATE = (100, 101)  # temperature and humidity, as a technology and as a unit
_SUPPLY_V = 5.0
_TYPICAL_CLEAN_AIR_OHM = 1e5  # a wrong guess only scales the result


def gas_sensors(message: Any) -> list[Any]:
    """A GasSensor, or those of a GasSensorArray without its thermometer and hygrometer."""
    sensors = getattr(message, "sensors", [message])
    return [one for one in sensors if one.technology not in _CLIMATE and one.raw_units not in _CLIMATE]


def gas_sensor_ppm(message: Any) -> tuple[float, bool]:
    """A GasSensor's concentration (NaN if it has none), and whether it is saturated.

    Volts and ohms give a relative concentration, with clean air at `mq3.CLEAN_AIR_PPM`.
    """
    raw, clean_air = message.raw, message.raw_air
    if message.raw_units in (_PPM, _PPB):
        return raw / (1000 if message.raw_units == _PPB else 1), False
    if message.raw_units == _OHM:
        ratio = raw / (clean_air if clean_air > 0 else _TYPICAL_CLEAN_AIR_OHM)
        # GADEN sends the sensor's curve as Rs/R0 = calib_a * ppm ** calib_b.
        slope = message.calib_b if hasattr(message, "calib_b") else getattr(message, "calib_B", 0.0)  # ROS 1
        exponent = 1 / slope if slope < -0.1 else mq3.CURVE_EXPONENT
        return (mq3.CLEAN_AIR_PPM * ratio**exponent if ratio > 1e-9 else math.nan), False
    if message.raw_units == _VOLT:
        clean_share = clean_air / _SUPPLY_V if clean_air > 0 else mq3.TYPICAL_CLEAN_AIR_SHARE
        resistance, clean_resistance = resistance_from_share([raw / _SUPPLY_V, clean_share])
        ppm = float(mq3.ppm_from_resistance(resistance, clean_resistance))
        return ppm, raw >= SATURATED_SHARE * _SUPPLY_V
    raise InputError(
        f"a GasSensor message has raw_units {message.raw_units}; send volts (1), ppm (3), ppb (4) or ohms (5)"
    )
