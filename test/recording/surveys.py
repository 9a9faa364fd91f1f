"""One survey, and the ways in which loggers, receivers and people write its places and times."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
from hypothesis import HealthCheck, settings

from plume_common.errors import InputError

STEP = np.arange(272)
T_S = 2.0 * STEP
X_M = 2.0 * (STEP // 17)
Y_M = np.where(STEP // 17 % 2, 16.0 - STEP % 17, STEP % 17)
WIDTH_M = 0.5 + 0.25 * np.abs(X_M - 11)
PLUME = 60 * np.exp(-((Y_M - 8) ** 2) / (2 * WIDTH_M**2)) / WIDTH_M * (X_M > 11)
PPM = np.round(20 + PLUME + np.random.default_rng(0).normal(0, 0.3, len(STEP)), 2)
START = datetime(2025, 5, 31, 23, 57)
M_PER_DEGREE = 6_371_000 * np.pi / 180
reusing_a_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)


def survey(latitude=50.0, longitude=10.0, start=START):
    for step, t, x, y, c in zip(STEP.tolist(), T_S.tolist(), X_M, Y_M, PPM.tolist(), strict=True):
        lon = longitude + x / M_PER_DEGREE / np.cos(np.radians(latitude))
        at = start + timedelta(seconds=t)
        yield SimpleNamespace(n=step, t=t, x=x, y=y, c=c, at=at, lat=latitude + y / M_PER_DEGREE, lon=lon)


def table(header, row, **where):
    """`row` is a function of a reading, or a format with its fields."""
    rows = (row.format(**vars(r)) if isinstance(row, str) else row(r) for r in survey(**where))
    return "\n".join([*[header] * bool(header), *filter(None, rows)]) + "\n"


def assert_is_the_survey(recording, kept=STEP, value=PPM):
    readings = recording.readings
    np.testing.assert_allclose(readings.position_m[:, :2], np.c_[X_M, Y_M][kept], atol=0.15)
    np.testing.assert_allclose(readings.value, value[kept], rtol=1e-6)
    np.testing.assert_allclose(readings.t_s, T_S[kept] - T_S[kept][0], atol=1e-4)


def nmea(degrees):
    return f"{int(abs(degrees)) * 100 + abs(degrees) % 1 * 60:011.5f}"


def dms(degrees, form):
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return form.format(*divmod(int(minutes), 60), seconds)


SOUTH_WEST = {
    "signed": ("lat,lon", lambda r: f"{r.lat},{r.lon}"),
    "letters after": ("lat,lon", lambda r: f"{-r.lat:.7f}S,{-r.lon:.7f} w"),
    "letters before": ("lat,lon", lambda r: f"S{-r.lat:.7f},W {-r.lon:.7f}"),
    "words": ("lat,lon", lambda r: f"{-r.lat:.7f}° South,{-r.lon:.7f}° West"),
    "letters in columns": ("lat,N/S,lon,E/W", lambda r: f"{-r.lat},S,{-r.lon},W"),
    "letters in named columns": ("lat_ref,lon_ref,lat,lon", lambda r: f"S,W,{-r.lat},{-r.lon}"),
    "letters in the header": ("Latitude (°S),lon_W", lambda r: f"{-r.lat},{-r.lon}"),
    "NMEA": ("lat,lon", lambda r: f"-{nmea(r.lat)},-{nmea(r.lon)}"),
    "NMEA with letters": ("lat,,lon,", lambda r: f"{nmea(r.lat)},S,{nmea(r.lon)},W"),
    "NMEA with letters run on": ("lat,lon", lambda r: f"{nmea(r.lat)}S,{nmea(r.lon)}W"),
    "seconds": ("lat,lon", lambda r: dms(r.lat, "{}°{}'{:.3f}\"S,") + dms(r.lon, "{}º {}′ {:.3f}″ W")),
    "colons": ("lat,lon", lambda r: dms(r.lat, "-{}:{}:{:.3f},") + dms(r.lon, "-{}:{}:{:.3f}")),
    "minutes": ("lat,lon", lambda r: f"S 33 {-r.lat % 1 * 60:.5f},W 70° {-r.lon % 1 * 60:.5f}'"),
    "MAVLink": ("lat,lon", lambda r: f"{r.lat * 1e7:.0f},{r.lon * 1e7:.0f}"),
    "stated scale": ("lat_e6,lon_e6", lambda r: f"{r.lat * 1e6:.0f},{r.lon * 1e6:.0f}"),
    "radians": ("lat (rad),lon (rad)", lambda r: f"{np.radians(r.lat)},{np.radians(r.lon)}"),
    "0 to 360": ("lat,lon", lambda r: f"{r.lat},{r.lon + 360}"),
    "a GIS's x and y": ("X,Y", lambda r: f"{r.lon},{r.lat}"),
}


TIMES = {
    "parts": ("Day,Hour,Minute,Second", lambda r: f"{31 + (r.at.day == 1)},{r.at:%H,%M,%S}"),
    "all parts": ("Year,Month,Day,Hour,Minute,Second", "{at:%Y,%m,%d,%H,%M,%S}"),
    "short parts": ("yy,mm,dd,hh,mm,ss", "{at:%y,%m,%d,%H,%M,%S}"),
    "clock parts": ("gps_hour,gps_min,gps_sec", "{at:%H,%M,%S}"),
    "date and parts": ("Date,H,M,S", "{at:%d.%m.%Y,%H,%M,%S}"),
    "minutes and seconds": ("min,sec", lambda r: f"{r.t // 60},{r.t % 60}"),
    "seconds alone": ("Second", "{at:%S}"),
    "ROS stamp": ("header.stamp.sec,header.stamp.nanosec", lambda r: f"{1.7e9 + r.t:.0f},{r.n * 7}"),
    "two whole clocks": ("time_s,time_ms", lambda r: f"{r.t},{r.t * 1000}"),
    "date and seconds of the day": ("Date,Time (s)", lambda r: f"{r.at:%F},{(86220 + r.t) % 86400}"),
    "packed": ("time", "{at:%H%M%S}"),
    "packed with date": ("date,UTC", "{at:%d%m%y,%H%M%S}.00"),
    "packed with hundredths": ("time", "{at:%H%M%S}00"),
    "all packed": ("timestamp", "{at:%Y%m%d%H%M%S}"),
    "all packed, short year": ("timestamp", "{at:%y%m%d%H%M%S}"),
    "all packed with milliseconds": ("timestamp", "{at:%Y%m%d%H%M%S}120"),
    "basic ISO": ("time", "{at:%Y%m%dT%H%M%SZ}"),
    "as in a file name": ("time", "{at:%Y-%m-%d_%H-%M-%S}"),
    "points": ("Date,Time", "{at:%d.%m.%Y,%H.%M.%S}"),
    "points alone": ("Time", "{at:%H.%M.%S}"),
    "unpadded": ("time", "{at.hour}:{at.minute}:{at.second}"),
    "unpadded with date": ("time", "{at.year}/{at.month}/{at.day} {at.hour}:{at.minute}:{at.second}"),
    "unpadded ISO": ("time", "{at.year}-{at.month}-{at.day}T{at.hour}:{at.minute}:{at.second}"),
    "zone": ("time", "{at:%F %T} MESZ"),
    "zone alone": ("time", "{at:%T} PDT"),
    "zone in brackets": ("time", "{at:%FT%T}+02:00[Europe/Berlin]"),
    "zone by place": ("time", "{at:%F %T} Europe/Berlin"),
    "date(1)": ("time", "{at:%a %b %d %T} CEST {at:%Y}"),
    "JavaScript": ("time", "{at:%a %b %d %Y %T} GMT+0200 (Central European Summer Time)"),
    "a.m.": ("time", lambda r: f"{r.at:%m/%d/%Y %I:%M:%S} {'p.m.' if r.at.hour else 'a.m.'} EDT"),
    "end of summer time": (
        "time",
        lambda r: f"{r.at - timedelta(hours=r.n > 99):%F %T} CE{'S' * (r.n < 100)}T",
    ),
    "the same, unsaid": ("time", lambda r: f"{r.at - timedelta(seconds=300 * (r.n > 199)):%F %T}"),
    "units spelt out": ("Time (Millisecond)", lambda r: r.t * 1000),
    "units in words": ("Elapsed time in minutes", lambda r: r.t / 60),
    "since": ("seconds since start", "{t}"),
    "hours": ("Hours", lambda r: r.t / 3600),
    "units in cells": ("Time", "{t} seconds"),
    "durations": ("Time", lambda r: f"{r.t // 60:.0f} min {r.t % 60:.0f} s" if r.t > 59 else f"{r.t:.0f} s"),
    "pandas durations": ("elapsed", lambda r: f"0 days {timedelta(seconds=r.t)}"),
    "an unknown name": ("Aika", "{at:%F %T}"),
    "two unknown names": ("Fecha,Momento", "{at:%d/%m/%Y,%T}"),
    "no name": ("", "{at:%F %T}"),
    "Unix time under any name": ("when", lambda r: 1.7e12 + r.t * 1000),
    "millis wrap": ("millis", lambda r: (2**32 - 99_000 + r.t * 1000) % 2**32),
    "ICARTT": ("Start_UTC", "{t}"),
    "spaced": ("time", "{at.hour} : {at.minute} : {at.second}"),
    "a flat battery": ("time", lambda r: r.at - timedelta(days=9000 * (r.n > 150))),
    "reboots": ("millis", lambda r: 700 + r.n % 100 * 2000),
}


def assert_survives_mangling(read, text, edits):
    """It gives finite readings, or a message of one line."""
    for at, typed in edits:
        text = text[:at] + typed + text[at + 1 :]
    try:
        readings = read(text).readings
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(readings.position_m).all() and np.isfinite(readings.value).all()
