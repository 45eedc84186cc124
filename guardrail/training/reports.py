"""Self-contained HTML pages, each with its JSON. They hold figures and offsets, never a work's text."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from guardrail.files.disk import naming
from guardrail.training import audit, plots

_pages = Environment(loader=PackageLoader("guardrail.training", "pages"), autoescape=True, undefined=StrictUndefined)
_pages.filters["percent"] = "{:.1%}".format
_pages.filters["number"] = "{:,}".format
_pages.filters["tenths"] = "{:z.1f}".format


def write_evaluation(results: dict[str, Any], path: Path) -> None:
    _write(path, results, _pages.get_template("evaluation.html").render(plots=plots, **results))


def write_audit(findings: Sequence[audit.Finding], model: str, reference: str, step: int, path: Path) -> None:
    setup = {
        "model": model,
        "reference_model": reference,
        "window_words": audit.WINDOW_WORDS,
        "step_words": step,
        "least_log10_probability": audit.LEAST_PROBABILITY,
        "least_log10_ratio": audit.LEAST_RATIO,
    }
    works = [
        {
            "id": finding.work.id,
            "title": finding.work.title,
            "author": finding.work.author,
            "share": finding.share,
            "spans": finding.spans,
            "windows": [asdict(window) | {"memorised": window.memorised} for window in finding.windows],
        }
        for finding in findings
    ]
    page = _pages.get_template("audit.html").render(setup=setup, findings=findings)
    _write(path, {"format": audit.FORMAT, "setup": setup, "works": works}, page)


def _write(path: Path, data: dict[str, Any], page: str) -> None:
    for place, text in ((path.with_suffix(".json"), json.dumps(data, indent=1) + "\n"), (path, page)):
        with naming(place):
            place.write_text(text, encoding="utf-8", errors="replace")
