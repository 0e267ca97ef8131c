"""The papers' figures, drawn from results."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from arcrec_trainer.evaluation.results import ModelResult, Results

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ as well.
COLOURS = ("#000000", "#D55E00", "#56B4E9", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#8C510A")
MARKERS = "osv^DPX*"
USUAL = ("ibpr", "ibpr-paper", "bpr", "bpr-plus", "ipmf", "cfee", "coe")
GREY = "#777777"
AXIS_NAMES = {
    "speedup": "Speed-up over the exact scan",
    "scanned_share": "Share of items scanned",
    "nrecall": "nRecall",
    "precision": "Precision",
    "rmse": "RMSE",
    "rated_ndcg": "nDCG among rated items",
}


def trade_offs(results: Results, across: str, up: str, families: Sequence[str]) -> Figure:
    """For each family of settings, each model's measure `up` against `across`."""

    def draw(axes: Axes, family: str) -> None:
        for model in _learnt(results):
            curve = [p.measures for p in model.curve(family) if {across, up} <= p.measures.keys()]
            curve = [measures for measures in curve if measures[across] > 0]
            _line(axes, results, model, [(measures[across], measures[up]) for measures in curve])
            if up.startswith("nrecall"):
                style = _style(results, model)
                style.update(markerfacecolor="white", linestyle="")
                axes.plot([1], [model.exact.measures[up]], **style, zorder=3)
        if up.startswith("nrecall"):
            _popularity(axes, results.model("popular").exact.measures[up])
        _logarithmic(axes, shares=across == "scanned_share")
        axes.set(title=family, xlabel=_axis_name(across), ylabel=_axis_name(up))
        axes.set_ylim(bottom=0)

    return _panels(families, draw)


def by_length(results: Results) -> Figure:
    """nRecall@k against k: by exact scan, and at one setting of each index."""
    curves: dict[str, list[tuple[ModelResult, list[tuple[float, float]]]]] = {}
    for model in results.models:
        for point in model.points:
            named = ((name.partition("@"), value) for name, value in point.measures.items())
            curve = [(float(k), value) for (name, _, k), value in named if name == "nrecall"]
            if len(curve) > 1:
                title = f"{point.index} {point.setting}"
                curves.setdefault(title, []).append((model, sorted(curve)))

    def draw(axes: Axes, title: str) -> None:
        for model, curve in curves[title]:
            _line(axes, results, model, curve)
        axes.set(title=title, xlabel="k", ylabel="nRecall@k", xticks=[k for k, _ in curve])

    return _panels(list(curves), draw)


def by_dimension(results: Results) -> Figure:
    """Accuracy by exact scan against the vectors' dimensions."""

    def draw(axes: Axes, measure: str) -> None:
        for model in _learnt(results):
            curve = sorted((dim, measures[measure]) for dim, measures in model.by_dim.items())
            _line(axes, results, model, curve)
        _popularity(axes, (popular.measures | popular.exact.measures)[measure])
        axes.set(xscale="log", xlabel="Dimensions", ylabel=_axis_name(measure))
        axes.set_xticks(list(model.by_dim), map(str, model.by_dim))
        axes.minorticks_off()

    popular = results.model("popular")
    rated = ["rated_ndcg"] if "rated_ndcg" in popular.measures else []
    return _panels([*rated, f"nrecall@{results.k}"], draw, shared=False)


def _panels(names: Sequence[str], draw: Callable[[Axes, str], None], shared: bool = True) -> Figure:
    columns = 2 if len(names) in (1, 2, 4) else 3
    rows = ceil(len(names) / columns)
    figure = Figure((11, 3.5 * rows + 0.6))
    figure.set_layout_engine("constrained", hspace=0.06, wspace=0.03)
    grid = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes, name in zip(grid, names, strict=False):
        draw(axes, name)
        axes.grid(color="#e6e6e6", linewidth=0.7)
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid[len(names) :]:
        axes.remove()
    if shared:
        top = max(axes.get_ylim()[1] for axes in figure.axes)
        for place, axes in enumerate(figure.axes):
            axes.set_ylim(0, top)
            axes.yaxis.label.set_visible(place % columns == 0)
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    legend = figure.legend(
        handles.values(),
        handles,
        loc="outside upper center",
        ncols=8 if sum(map(len, handles)) < 70 else 3,
        frameon=False,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _line(
    axes: Axes, results: Results, model: ModelResult, curve: Sequence[tuple[float, float]]
) -> None:
    if curve:
        axes.plot(*zip(*curve, strict=True), **_style(results, model), label=model.name)


def _style(results: Results, model: ModelResult) -> dict[str, Any]:
    """An algorithm keeps its colour in every report. Its variants differ by their dashes."""
    if model.algorithm not in USUAL:
        return {"color": GREY, "linestyle": "--", "linewidth": 1}
    number = USUAL.index(model.algorithm)
    variant = [m.name for m in results.models if m.algorithm == model.algorithm].index(model.name)
    return {
        "color": COLOURS[number],
        "marker": MARKERS[number if variant == 0 else -1],
        "markersize": 5,
        "linewidth": 1.4,
        "linestyle": ("-", ":", "-.", "--")[variant % 4],
    }


def _popularity(axes: Axes, level: float) -> None:
    axes.axhline(level, color=GREY, linestyle="--", linewidth=1, label="popular")


def _logarithmic(axes: Axes, shares: bool) -> None:
    """Less work lies to the right, for speed-ups and shares alike."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 5 else (1, 2, 5) if high / low < 200 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{100 * x:g}%" if shares else f"{x:g}x")
    )
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_inverted(shares)


def _axis_name(measure: str) -> str:
    name, at, k = measure.partition("@")
    return AXIS_NAMES[name] + at + k


def _learnt(results: Results) -> list[ModelResult]:
    return [model for model in results.models if model.algorithm != "popular"]
