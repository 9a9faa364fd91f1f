"""A source's rate and candidates, in words."""

from plume_locator.core.source import Source

MOST_CANDIDATES, LEAST_PROBABILITY = 5, 0.005


def source_lines(source: Source) -> list[str]:
    if source.rate_g_h is None or source.rate95_g_h is None:
        lines = [f"Rate:     none, as {source.no_rate}"]
    else:
        rate, low, high = (f"{float(f'{value:.2g}'):g}" for value in (source.rate_g_h, *source.rate95_g_h))
        lines = [f"Rate:     {rate} g/h, 95 % within {low} to {high}"]
    likely = [f"{name} {100 * p:.0f} %" for name, p in source.candidates.items() if p >= LEAST_PROBABILITY]
    return lines + [f"Likely:   {', '.join(likely[:MOST_CANDIDATES])}"] * bool(likely)
