"""One line of the doctor's report."""

from typing import NamedTuple

OK, WARN, FAIL = "ok", "warn", "FAIL"


class Finding(NamedTuple):
    level: str
    subject: str
    text: str
