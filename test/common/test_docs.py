import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_parameter_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts/parameter_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page_text"]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_search_pages_examples_run(capsys):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/search.md").read_text("utf-8"), re.DOTALL):
        exec(code, names)
    assert "status='found'" in capsys.readouterr().out
