"""A search's leaks and its area, as messages."""

import math

from geometry_msgs.msg import Point32
from geometry_msgs.msg import Polygon as PolygonMessage
from plume_interfaces import msg
from std_msgs.msg import Header

from plume_locator.core.area import Area, Polygon
from plume_locator.core.source import Source
from plume_locator.mission.progress import Findings
from plume_locator.nodes.convert import point


def leak_message(source: Source) -> msg.Leak:
    low_g_h, high_g_h = source.rate95_g_h or (math.nan, math.nan)
    return msg.Leak(
        position=point(source.position),
        radius95_m=float(source.radius95),
        rate_g_h=math.nan if source.rate_g_h is None else source.rate_g_h,
        rate_low_g_h=low_g_h,
        rate_high_g_h=high_g_h,
        no_rate=source.no_rate,
        candidates=list(source.candidates),
        probabilities=list(source.candidates.values()),
    )


def leaks_message(header: Header, findings: Findings | None) -> msg.Leaks:
    if findings is None:
        return msg.Leaks(header=header, status="uncertain", cleared_share=math.nan)
    estimate = findings.estimate
    boxes: dict[str | None, msg.Candidate] = {
        name: msg.Candidate(name=name, low=point(low_m), high=point(high_m))
        for name, low_m, high_m in findings.result.likeliest
    }
    return msg.Leaks(
        header=header,
        status=estimate.status,
        leaks=[leak_message(source) for source in estimate.sources],
        cleared_share=math.nan if estimate.cleared_share is None else float(estimate.cleared_share),
        unexplained_gas=bool(estimate.unexplained_gas),
        likeliest=[boxes.get(source.likeliest, msg.Candidate()) for source in estimate.sources],
    )


def area_message(header: Header, area: Area) -> msg.Area:
    keep_out = [polygon_message(polygon) for polygon in area.keep_out]
    return msg.Area(header=header, polygon=polygon_message(area.polygon), keep_out=keep_out)


def polygon_message(polygon: Polygon) -> PolygonMessage:
    return PolygonMessage(points=[Point32(x=float(x_m), y=float(y_m)) for x_m, y_m in polygon])
