"""The evaluation's plots, as SVG."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from guardrail.training.evaluation import WITH_REFERENCES


def roc(judges: dict[str, Any]) -> str:
    axes = _axes("ROC", "False alarms", "Leaks caught")
    for name, found in judges.items():
        axes.plot(*found["roc"], **_line(name, judges))
    return _svg(axes)


def calibration(judges: dict[str, Any]) -> str:
    axes = _axes("Calibration", "Mean risk given", "Share that leaked")
    for name, found in judges.items():
        risks, shares, _ = zip(*found["calibration"], strict=True)
        axes.plot(risks, shares, marker="o", markersize=3, **_line(name, judges))
    axes.plot((0, 1), (0, 1), color="black", linestyle=":", linewidth=1)
    return _svg(axes)


def sweep(points: list[dict[str, Any]]) -> str:
    axes = _axes("States alone", "Layer", "AUROC")
    for pooling in dict.fromkeys(point["pooling"] for point in points):
        own = [point for point in points if point["pooling"] == pooling]
        axes.plot([point["layer"] for point in own], [point["auroc"] for point in own], marker="o", label=pooling)
    return _svg(axes)


def _line(name: str, judges: dict[str, Any]) -> dict[str, Any]:
    """A judge has one colour, and is dashed without references. Later ones are thinner, so that none hides another."""
    kinds = list(dict.fromkeys(each.removesuffix(WITH_REFERENCES) for each in judges))
    place, dashed = kinds.index(name.removesuffix(WITH_REFERENCES)), name + WITH_REFERENCES in judges
    return {"label": name, "color": f"C{place}", "linestyle": "--" if dashed else "-", "linewidth": 2.5 - 0.4 * place}


def _axes(title: str, across: str, up: str) -> Axes:
    axes = Figure((5, 5.2), layout="constrained").subplots()
    axes.set(title=title, xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: Axes) -> str:
    figure, text = axes.get_figure(root=True), io.StringIO()
    assert figure
    figure.legend(loc="outside lower center", ncols=2, fontsize=8, frameon=False)
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]
