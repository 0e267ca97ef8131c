"""The report: one HTML file that loads nothing and runs nothing. All text in it is escaped."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO

from matplotlib.figure import Figure

from arcrec_trainer.evaluation.reporting import plots, tables
from arcrec_trainer.evaluation.results import Results

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; padding-bottom: .2rem; border-bottom: 1px solid #ddd; }
p { max-width: 50rem; color: #444; }
img { width: 100%; margin-top: 1rem; }
summary { cursor: pointer; padding: .2rem 0; }
div { overflow-x: auto; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; text-align: right; white-space: nowrap; }
th { border-bottom: 1px solid #888; }
tr:nth-child(even) { background: #f5f5f5; }
.name { text-align: left; }
.name + .name { white-space: normal; }
</style>"""


def render(results: Results) -> str:
    title = f"Evaluation on {results.data['name']}"
    parts = [HEAD, _tag("title", title), _tag("h1", title), _tag("p", _describe(results))]
    parts += [*_accuracy(results), *_indexes(results), *_hashing(results), *_details(results)]
    return "\n".join([*parts, "</html>\n"])


def _describe(results: Results) -> str:
    data = results.data
    return (
        f"{data['rows']:,} rows of {data['users']:,} users and {data['items']:,} items. "
        f"Held out: {data['split']}. {data['judged_users']:,} users are asked for, and a hit is "
        f"{data['hit']}. Each model is tuned on a part of its training data."
    )


def _accuracy(results: Results) -> Iterator[str]:
    yield _tag("h2", "Accuracy by exact scan")
    yield _tag(
        "p",
        "nRecall is Recall as a share of what a perfect list would reach. Coverage is the share "
        "of items that some list holds. A model is of use only as far as it beats popular.",
    )
    yield _table(tables.exact_table(results))
    yield _image(plots.by_length(results), "nRecall against the length of the list")
    if any(model.by_dim for model in results.models):
        yield _tag("h2", "Dimensions")
        yield _image(plots.by_dimension(results), "Accuracy against dimensions")


def _indexes(results: Results) -> Iterator[str]:
    k, families = results.k, results.families
    if not families:
        return
    counted = [family for family in families if not family.startswith("faiss")]
    yield _tag("h2", "Accuracy against speed-up")
    yield _tag(
        "p",
        "Each line is one model under an index's settings, and its hollow mark is its exact scan. "
        "Up and to the right is better. Below 1x, the index is slower than scanning every item.",
    )
    yield _image(
        plots.trade_offs(results, "speedup", f"nrecall@{k}", families), "nRecall against speed-up"
    )
    if counted:
        yield _tag("h2", "Accuracy against items scanned")
        yield _tag("p", "The same lists, by a measure of work that depends on no machine.")
        figure = plots.trade_offs(results, "scanned_share", f"nrecall@{k}", counted)
        yield _image(figure, "nRecall against the share of items scanned")
    yield _tag("h2", "Agreement with the exact scan")
    yield _tag("p", f"Precision@{k} is the share of the exact top {k} that the index finds.")
    yield _image(
        plots.trade_offs(results, "speedup", f"precision@{k}", families),
        "Precision against speed-up",
    )


def _hashing(results: Results) -> Iterator[str]:
    if len(table := tables.hashing_table(results)) == 1:
        return
    yield _tag("h2", "Order after hashing")
    yield _tag(
        "p",
        "MeanNorm is how much likelier a hash is to match on a user's best items than on the "
        "rest, and VarNorm the variance of that. With ratings, nDCG orders each user's held-out "
        "ratings by score, and then by Hamming distance on b hashes (with the share kept).",
    )
    yield _table(table)


def _details(results: Results) -> Iterator[str]:
    yield _tag("h2", "Every setting")
    yield _tag(
        "p",
        "RMSE compares the scores found with the exact scan's, in the model's own units. Short is "
        "the share of lists that the index could not fill; a server would widen its search.",
    )
    for model in results.models:
        table = [row[1:] for row in tables.index_table(results, [model])]
        yield f"<details>{_tag('summary', model.name)}{_table(table)}</details>"
    yield _tag("h2", "Fits")
    yield _table(tables.settings_table(results), names=2)


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text)}</{name}>"


def _table(table: tables.Table, names: int = 1) -> str:
    def line(cells: list[str], name: str) -> str:
        tags = (_tag(name, cell, ' class="name"' * (n < names)) for n, cell in enumerate(cells))
        return f"<tr>{''.join(tags)}</tr>\n"

    rows = "".join(line(cells, "td") for cells in table[1:])
    return f"<div><table>{line(table[0], 'th')}{rows}</table></div>"


def _image(figure: Figure, description: str) -> str:
    picture = BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    encoded = b64encode(picture.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{encoded}">'
