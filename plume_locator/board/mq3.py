"""The MQ-3's response curve, between ADC counts, resistance and ethanol concentration.

Resistance is given as a multiple of the load resistor, which cancels against a baseline from the same board.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

PPM_PER_MG_L = 522.0  # ethanol at 20 °C and 1 atm
CURVE_SCALE_MG_L = 0.3934  # mg/L = scale * (Rs/R0) ** exponent, fitted to the Hanwei data sheet
CURVE_EXPONENT = -1.504
CLEAN_AIR_RATIO = 60.0  # Rs in clean air over R0, the resistance in 0.4 mg/L
CLEAN_AIR_PPM = PPM_PER_MG_L * CURVE_SCALE_MG_L * CLEAN_AIR_RATIO**CURVE_EXPONENT
TYPICAL_CLEAN_AIR_SHARE = 40 / 1023  # of full scale, on common breakout boards


def resistance_from_counts(counts: ArrayLike, full_scale: float = 1023) -> NDArray[np.float64]:
    # Both ends of the ADC range would give an infinite result.
    inside = np.clip(np.asarray(counts, dtype=float), 0.5, full_scale - 0.5)
    return (full_scale - inside) / inside


def counts_from_resistance(resistance: ArrayLike, full_scale: float = 1023) -> NDArray[np.float64]:
    return full_scale / (1 + np.asarray(resistance, dtype=float))


TYPICAL_CLEAN_AIR_RESISTANCE = 1 / TYPICAL_CLEAN_AIR_SHARE - 1


def ppm_from_resistance(
    resistance: ArrayLike, clean_air_resistance: ArrayLike = TYPICAL_CLEAN_AIR_RESISTANCE
) -> NDArray[np.float64]:
    """Clean air reads `CLEAN_AIR_PPM`. A wrong baseline only scales the result."""
    return CLEAN_AIR_PPM * np.divide(resistance, clean_air_resistance) ** CURVE_EXPONENT


def resistance_from_ppm(
    ppm: ArrayLike, clean_air_resistance: ArrayLike = TYPICAL_CLEAN_AIR_RESISTANCE
) -> NDArray[np.float64]:
    return np.multiply(clean_air_resistance, np.divide(ppm, CLEAN_AIR_PPM) ** (1 / CURVE_EXPONENT))
