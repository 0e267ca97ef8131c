"""Versions as the terminal shows them: one in full, or many at a line each."""

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from arcrec_trainer.cli.output import show_result
from arcrec_trainer.fitting.options import UNTYPED

if TYPE_CHECKING:
    from arcrec.schemas.answers import ModelSummary
    from arcrec_trainer.report import Report

_WIDTH = 100
_SEEN = {
    "exclude": "lists leave out a user's own items, unless a request says seen=include",
    "include": "lists hold a user's own items; ask with seen=exclude for new ones only",
}


def show_report(report: "Report", as_json: bool) -> None:
    index = report.index
    trials = {name: report.quality.get(name) for name in ("split", "users", "trials")}
    lines = {
        "model": f"{report.algorithm}, {report.metric}, {report.dim} dimensions, "
        f"{report.users:,} users, {report.items:,} items",
        **_quality_lines(report),
        "held out": _listed(trials),
        "seen": _SEEN[report.default_seen],
        "settings": _listed(_with_untyped_named(report.settings)),
        "context": _listed(dict(report.context)),
        "index": _listed({"kind": index.kind, **index.parameters, "recall": index.measured_recall}),
        "seconds": _listed({stage: round(time, 1) for stage, time in report.seconds.items()}),
    }
    heading = f"{report.version} ({'active' if report.active else 'not active'})"
    wrapped = [
        textwrap.fill(line, _WIDTH, initial_indent=f"  {name:10}", subsequent_indent=" " * 12)
        for name, line in lines.items()
        if line
    ]
    show_result(as_json, report.model_dump(mode="json"), "\n".join([heading, *wrapped]))


def summary_line(model: "ModelSummary") -> str:
    description = model.problem or (
        f"{model.algorithm:10} {model.index:10} {model.dim:4} dimensions "
        f"{model.users:11,} users {model.items:9,} items"
    )
    quality = _beside_popularity(model.quality)[:1]
    if first_time := model.quality.get("first_time"):
        quality = [f"first-time {_beside_popularity(first_time)[0]}"]
    return "  ".join([f"{'*' if model.active else ' '} {model.version}", description, *quality])


def _quality_lines(report: "Report") -> dict[str, str]:
    overall = ", ".join(_beside_popularity(report.quality))
    if not overall or report.default_seen == "exclude":
        return {"quality": overall or "not measured"}
    first_time = ", ".join(_beside_popularity(report.quality.get("first_time", {})))
    return {
        "quality": f"on first-time items: {first_time or 'not measured'}",
        "all items": f"{overall}; repeats count here, and only the model has a bonus for them",
    }


def _with_untyped_named(settings: Mapping[str, Any]) -> dict[str, Any]:
    weights = [
        entry if entry.rpartition("=")[0] else UNTYPED + entry
        for entry in settings.get("type_weights", ())
    ]
    return {**settings, "type_weights": weights}


def _beside_popularity(quality: Mapping[str, Any]) -> list[str]:
    return [
        f"{metric} {quality['model'][metric]:.4f} (popularity {figure:.4f})"
        for metric, figure in quality.get("popularity", {}).items()
    ]


def _listed(fields: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={_shown(value)}" for name, value in fields.items() if value not in (None, [], ())
    )


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{' '.join(map(_shown, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
