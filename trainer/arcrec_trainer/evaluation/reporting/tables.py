"""Results as tables of text, for the terminal and the report alike."""

from collections.abc import Sequence
from typing import Any

from arcrec_trainer.evaluation.hashing import CODE_LENGTHS
from arcrec_trainer.evaluation.results import Measured, Measures, ModelResult, Results

Table = list[list[str]]
"""The heading, then the rows."""

Columns = dict[str, tuple[str, str]]
"""By heading: the measure, and its format."""


def summary(results: Results) -> str:
    """For the terminal."""
    indexed = [model for model in results.models if len(model.points) > 1]
    parts = [_as_text(index_table(results, indexed), names=2)] if indexed else []
    if len(hashed := hashing_table(results)) > 1:
        parts.append(_as_text(hashed))
    return "\n\n".join([*parts, _as_text(exact_table(results))])


def exact_table(results: Results) -> Table:
    columns = _accuracy(results.k) | {"µs": ("microseconds", ".1f")}
    rows = [
        [
            model.name,
            _spread(model.exact, f"nrecall@{results.k}"),
            *_cells(model.exact.measures, columns)[1:],
        ]
        for model in results.models
    ]
    return [["Model", *columns], *rows]


def index_table(results: Results, models: Sequence[ModelResult]) -> Table:
    k = results.k
    columns = _accuracy(k) | {
        f"Precision@{k}": (f"precision@{k}", ".3f"),
        f"RMSE@{k}": (f"rmse@{k}", ".3f"),
        "Short": ("short_share", ".0%"),
        "Scanned": ("scanned_share", ".1%"),
        "Speed-up": ("speedup", ".2f"),
    }
    rows = [
        [model.name, f"{point.family} {point.setting}".strip(), *_cells(point.measures, columns)]
        for model in models
        for point in model.points
    ]
    return [["Model", "Index", *columns], *rows]


def hashing_table(results: Results) -> Table:
    """MeanNorm and VarNorm. With ratings, also nDCG by score, then by codes and its share kept."""
    columns = {"MeanNorm": ("mean_norm", ".3f"), "VarNorm": ("var_norm", ".3f")}
    lengths = CODE_LENGTHS if "rated_ndcg" in results.models[0].measures else ()
    if lengths:
        columns[f"nDCG@{results.k}"] = ("rated_ndcg", ".3f")
    rows = [
        [model.name, *_cells(model.measures, columns), *(_kept(model.measures, n) for n in lengths)]
        for model in results.models
        if model.algorithm != "popular"
    ]
    return [["Model", *columns, *(f"b={length}" for length in lengths)], *rows]


def settings_table(results: Results) -> Table:
    columns = {"Trials": ("trials", ".0f"), "Seconds": ("fit_seconds", ".1f")}
    rows = [
        [model.name, _listed(model.settings[0]), *_cells(model.measures, columns)]
        for model in results.models
    ]
    return [["Model", "Settings on the first split", *columns], *rows]


def _as_text(table: Table, names: int = 1) -> str:
    """The first `names` columns align left, and the numbers right."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    sides = ["<" if place < names else ">" for place in range(len(widths))]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        )
        for row in table
    )


def _accuracy(k: int) -> Columns:
    return {
        f"nRecall@{k}": (f"nrecall@{k}", ".4f"),
        f"Recall@{k}": (f"recall@{k}", ".4f"),
        f"NDCG@{k}": (f"ndcg@{k}", ".4f"),
        "Coverage": (f"coverage@{k}", ".1%"),
    }


def _cells(measures: Measures, columns: Columns) -> list[str]:
    return [format(measures[n], form) if n in measures else "-" for n, form in columns.values()]


def _spread(measured: Measured, name: str) -> str:
    deviation = measured.deviations.get(name)
    return f"{measured.measures[name]:.4f}" + ("" if deviation is None else f" ± {deviation:.4f}")


def _kept(measures: Measures, length: int) -> str:
    hashed = measures[f"hamming_ndcg@{length}"]
    return f"{hashed:.3f} ({hashed / measures['rated_ndcg']:.1%})"


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in settings.items()
        if value not in (None, [], (), {})
    )
