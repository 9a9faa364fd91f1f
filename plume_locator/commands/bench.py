"""Compare strategies over scenes, troubles and seeds. The same command resumes, or adds runs."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from plume_common.files import written_whole
from plume_common.settings import add_flags, from_flags
from plume_locator.bench.settings import EACH_TROUBLE, VARIED, BenchSettings
from plume_locator.search.settings import STRATEGIES, SearchSettings
from plume_locator.sim.settings import SITES, SimSettings

if TYPE_CHECKING:
    from plume_locator.bench.store import Store
    from plume_locator.bench.study import Study

COMPARED = ("informative", "infotaxis", "surge_cast", "paper")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_list(*flags: str, dest: str, help: str) -> None:
        parser.add_argument(*flags, dest=dest, nargs="+", action="extend", metavar="NAME", help=help)

    add_list(
        "--strategy",
        "--strategies",
        dest="strategies",
        help=f"Of {', '.join(STRATEGIES)}, installed plug-ins and my_module:MyClass. The others are held "
        f"against the first. [default {' '.join(COMPARED)}]",
    )
    add_list(
        "--scenes",
        "--scene",
        "--site",
        "--map",
        dest="scenes",
        help=f"Of {', '.join(SITES)}, building:15x10 (in m), .npz buildings or folders of them, GADEN "
        "scenarios, and Nav2 maps' .yaml files. [default building]",
    )
    add_list(
        "--troubles",
        dest="trouble_sets",
        help="One case each, such as: none mild mild+spikes. docs/simulation.md lists them. "
        f"`{EACH_TROUBLE}` stands for every trouble in turn, beside the mild ones. [default mild]",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("bench-results"),
        metavar="FOLDER",
        help="For bench.csv, bench.md, bench.html and bench.json. [default %(default)s]",
    )
    add_flags(parser, BenchSettings)
    for group in (SearchSettings, SimSettings):
        add_flags(parser, group, only=[field.name for field in fields(group) if field.name not in VARIED])


def run(arguments: argparse.Namespace) -> None:
    bench = from_flags(arguments, BenchSettings)
    search, world = from_flags(arguments, SearchSettings), from_flags(arguments, SimSettings)

    from plume_locator.bench.page import page_text
    from plume_locator.bench.store import Store
    from plume_locator.bench.study import Study
    from plume_locator.bench.tables import as_markdown, tables

    cases = arguments.scenes or ["building"], arguments.trouble_sets or SimSettings.troubles
    study = Study(arguments.strategies or COMPARED, *cases, bench, search, world)
    store = Store(arguments.out.expanduser(), study)
    with store.opened():
        _complete(study, store)
    rows = [store.rows[key] for key in study.run_keys()]
    summary = tables(rows)
    texts = {".md": as_markdown(summary), ".html": page_text(rows, summary, study.settings())}
    for suffix, text in texts.items():
        with written_whole(store.path.with_suffix(suffix)) as draft:
            draft.write_text(text, "utf-8")
    print(texts[".md"])
    print(f"Runs: {store.path.resolve()}\nPage: {store.path.with_suffix('.html').resolve()}", file=sys.stderr)


def _complete(study: "Study", store: "Store") -> None:
    from tqdm import tqdm

    from plume_locator.bench.workers import performed

    keys = list(study.run_keys())
    missing = [key for key in keys if key not in store.rows]
    if not missing:
        return
    interval_s, failed = 0.2 if sys.stderr.isatty() else 5.0, 0
    try:
        with tqdm(
            total=len(keys), initial=len(keys) - len(missing), unit="run", mininterval=interval_s
        ) as bar:
            for row in performed(map(study.run, missing), len(missing), study.bench):
                store.add(row)
                if row.failure:
                    if not failed:
                        bar.write(f"{row.strategy}, seed {row.seed}: it {row.failure}", sys.stderr)
                    bar.set_postfix(failed=(failed := failed + 1), refresh=False)
                bar.update()
    except KeyboardInterrupt:
        print(f"{len(store.rows)} runs are kept in {store.path}; the same command goes on", file=sys.stderr)
        raise
