"""What the sensors say about each other, and their troubles in words."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.health import SensorHealth, failure_note
from plume_locator.core.readings import Readings
from plume_locator.estimation.detection import SILENT_S, Sensed
from plume_locator.estimation.encounters import gas_met, share_a_mast, strongest
from plume_locator.estimation.noise import DAMP_AIR_SHARE

MISSED_ENCOUNTERS = 4
THIN_PLUME_M = 1.5  # nearer to the strongest gas, the plume can pass one sensor by
HEARD_SHARE = 0.5  # of the background; less may be drift
GLITCHES_NAMED = 3


def sensor_health(sensed: Sensed) -> tuple[SensorHealth, ...]:
    """With those marked that look well by themselves, but miss the gas that others on their mast meet."""
    moving = [signal for signal in sensed.signals if signal.kind == "moving" and len(signal.excess)]
    deaf = {}
    if len(moving) > 1:
        met = [gas_met(signal) for signal in moving]
        start_s = min(gas.t_s[0] for gas in met)
        for signal, own in zip(moving, met, strict=True):
            last_s = own.t_s[(own.passing > 0) | (own.present > HEARD_SHARE)].max(initial=own.t_s[0])
            for peer, gas in zip(moving, met, strict=True):
                if peer.health.robot != signal.health.robot:
                    continue
                missed = gas.over_background * ((last_s < gas.t_s) & (gas.t_s < own.t_s[-1]))
                from_peak_m = gas.position_m - gas.position_m[np.argmax(gas.present)]
                missed *= np.linalg.norm(from_peak_m, axis=1) > THIN_PLUME_M
                is_deaf = strongest(gas.t_s, missed, MISSED_ENCOUNTERS)[-1] > DAMP_AIR_SHARE
                if is_deaf and signal.health.is_working and share_a_mast(signal, peer):
                    deaf[signal.health.channel] = float(last_s - start_s)
    return tuple(
        replace(health, state="deaf", failed_at_s=deaf[health.channel]) if health.channel in deaf else health
        for health in sensed.health
    )


def health_notes(health: tuple[SensorHealth, ...], sensed: Sensed, readings: Readings) -> list[str]:
    notes = [failure_note(each) for each in health if not each.is_working]
    rows = np.concatenate(list(sensed.bad_rows.values()))
    if len(rows):
        sensors = [each.label for each in health if len(sensed.bad_rows[each.channel])]
        whose = f"sensor{'s' * (len(sensors) > 1)} {', '.join(sensors)}"
        notes.append(
            f"left out {len(rows):,} reading{'s' * (len(rows) > 1)} of {whose} that no gas can explain "
            f"({_worst(rows, readings)})"
        )
    if readings.t_s is not None:
        notes += [
            f"left out a whiff at {t_s - readings.t_s.min():.0f} s, which later passes did not meet again"
            for t_s in sensed.whiffs_s
        ]
        ends_s = {each.robot: readings.t_s[readings.robots() == each.robot].max() for each in health}
        notes += [
            f"robot {robot} has been silent since {end_s - readings.t_s.min():.0f} s"
            for robot, end_s in ends_s.items()
            if end_s < readings.t_s.max() - SILENT_S
        ]
    return notes


def _worst(rows: NDArray, readings: Readings) -> str:
    worst = rows[np.argsort(-np.abs(readings.value[rows] - np.median(readings.value)), kind="stable")]
    named = []
    for row in np.sort(worst[:GLITCHES_NAMED]):
        if readings.line is not None:
            where = f"on line {readings.line[row]}"
        elif readings.t_s is not None:
            where = f"at {readings.t_s[row] - readings.t_s.min():.1f} s"
        else:
            where = f"in row {row}, counted from 0"
        named.append(f"{readings.value[row]:.4g} {where}")
    return ", ".join(named) + ", ..." * (len(rows) > GLITCHES_NAMED)
