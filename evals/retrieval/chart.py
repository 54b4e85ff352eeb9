"""Draws the chart of docs/search.md."""

from collections.abc import Mapping
from pathlib import Path

_OURS, _OTHERS = "#2a6fbb", "#9aa3ad"


def draw(methods: Mapping[str, float], costs: Mapping[str, float], file: Path) -> None:
    """`methods` has recall at 10, ours first; `costs` has what each left-out signal takes away."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    colours = [_OURS if name.startswith("brain-graph") else _OTHERS for name in methods]
    left.bar_label(left.barh(list(methods), list(methods.values()), color=colours), fmt=" %.2f")
    left.set(title="Evidence in the top 10, LoCoMo", xlim=(0, 1))
    ordered = dict(sorted(costs.items(), key=lambda pair: -pair[1]))
    right.bar_label(right.barh(list(ordered), list(ordered.values()), color=_OURS), fmt=" %.3f")
    right.set(title="Recall lost without each signal", xlim=(0, 1.2 * max(costs.values())))
    for axes in (left, right):
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110, metadata={"Software": None})
