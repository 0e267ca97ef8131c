"""Versions as the terminal shows them: one in full, or many at a line each."""

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from arcrec_trainer.cli.output import show_result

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
    trials = {name: value for name, value in report.quality.items() if not isinstance(value, dict)}
    lines = {
        "model": f"{report.algorithm}, {report.metric}, {report.dim} dimensions, "
        f"{report.users:,} users, {report.items:,} items",
        "quality": ", ".join(_beside_popularity(report.quality)) or "not measured",
        "held out": _listed(trials),
        "seen": _SEEN[report.default_seen],
        "settings": _listed(report.settings),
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
    return "  ".join([f"{'*' if model.active else ' '} {model.version}", description, *quality])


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
