"""`arcrec recommend`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

import arcrec
from arcrec import defaults
from arcrec.errors import InputError
from arcrec.schemas.fields import Seen
from arcrec_trainer.cli.output import say
from arcrec_trainer.cli.parameters import Models, State, Version, option

if TYPE_CHECKING:
    from arcrec.recommender.bulk import Lists

Texts = list[str] | None


def recommend(
    users: Annotated[Texts, typer.Argument(help="User ids.", show_default=False)] = None,
    everyone: Annotated[bool, option("--all", "Every known user.")] = False,
    k: Annotated[int, option("--k", "The length of each list.")] = 10,
    output: Annotated[Path | None, option("--output", "A .csv, .csv.gz or .parquet file.")] = None,
    seen: Annotated[Seen | None, option("--seen", "What to do with users' own items.")] = None,
    tag: Annotated[Texts, option("--tag", "Only items with this tag. Repeatable.")] = None,
    exclude: Annotated[Texts, option("--exclude", "An item to leave out. Repeatable.")] = None,
    liked: Annotated[Texts, option("--liked", "An item to move towards. Repeatable.")] = None,
    disliked: Annotated[Texts, option("--disliked", "One to move away from. Repeatable.")] = None,
    details: Annotated[bool, option("--details", "Add each item's title.")] = False,
    threads: Annotated[int | None, option("--threads", "All cores if not given.", min=1)] = None,
    models: Models = defaults.MODELS,
    state: State = defaults.STATE,
    version: Version = None,
    as_json: Annotated[bool, option("--json", "Print a line of JSON a user, not CSV.")] = False,
) -> None:
    """Write the server's answers for many users: user_id, rank, item_id, score, source."""
    from arcrec_trainer.data.writing import write_table

    if everyone == bool(users):
        raise InputError("give either user ids or --all")
    if as_json and output:
        raise InputError("--json prints the lists, so it does not go with --output")
    lists = {"tags": tag, "exclude": exclude, "liked": liked, "disliked": disliked}
    fields = {name: ids for name, ids in lists.items() if ids}
    with arcrec.Recommender.open(models, state=state, version=version) as recommender:
        batches = recommender.recommend_many(
            users or None, threads, k=k, seen=seen, details=details, **fields
        )
        if as_json:
            for batch in batches:
                print(*(orjson.dumps(answer).decode() for answer in batch.answers()), sep="\n")
            return
        rows = write_table(output, _tables(batches, details))
    if output:
        say(f"{rows:,} rows from version {recommender.model_version} are in {output}")


def _tables(batches: Iterable["Lists"], details: bool) -> Iterator[dict[str, Any]]:
    import numpy as np

    from arcrec.recommender.bulk import SOURCES
    from arcrec_trainer.data.writing import Coded

    none = np.empty(0, np.int64)
    header = {"user_id": [], "rank": none, "item_id": [], "score": none.astype("f4"), "source": []}
    yield header | ({"title": []} if details else {})
    for batch in batches:
        filled = batch.rows >= 0
        lines, places = np.nonzero(filled)
        rows = batch.rows[filled]
        yield {
            "user_id": Coded(lines, batch.user_ids),
            "rank": places + 1,
            "item_id": Coded(rows, batch.item_ids),
            "score": batch.scores[filled],
            "source": Coded(batch.sources[lines], SOURCES),
        } | ({} if batch.titles is None else {"title": Coded(rows, batch.titles)})
