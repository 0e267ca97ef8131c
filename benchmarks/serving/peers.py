"""The services that a user would otherwise write: FastAPI in front of a FAISS IVF index.

They serve the active model's vectors, and do less than arcrec does for a request: they check no
key, count no metric and leave out no seen item. Start one with `uvicorn --factory`.
"""

import gc
import os
from pathlib import Path

import faiss
import numpy as np
import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel
from redis.asyncio import Redis

from arcrec.bundle.contents import Bundle
from arcrec.bundle.folder import read_bundle
from arcrec.registry import Registry

INDEX_FILE = "peer.faiss"
USER_PATH = "/v1/users/{user_id}/recommendations"


class Item(BaseModel):
    id: str
    score: float


class Answer(BaseModel):
    items: list[Item]


class Query(BaseModel):
    vector: list[float]
    k: int = 10


def active_bundle(models: str | Path) -> Bundle:
    registry = Registry(models)
    return read_bundle(registry.bundle_folder(registry.active()))


def build_peer_index(models: Path, recall: float) -> None:
    """Of several cell counts, keeps the one that scans the least at `recall`."""
    model = active_bundle(models).model
    items = np.column_stack([model.item_vectors, model.item_biases])
    queries = _with_one(model.user_vectors[:: max(len(model.user_vectors) // 1000, 1)])
    _, truth = faiss.knn(queries, items, 10, faiss.METRIC_INNER_PRODUCT)
    tuned = []
    for cells in (int(factor * len(items) ** 0.5) for factor in (1, 2, 4)):
        index = faiss.index_factory(items.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
        index.train(items)
        index.add(items)
        while (
            index.search(queries, 10)[1][:, :, None] == truth[:, None]
        ).sum() < recall * truth.size:
            index.nprobe += 1 + index.nprobe // 8
        tuned.append((cells + index.nprobe * len(items) / cells, index))
    faiss.write_index(min(tuned, key=lambda pair: pair[0])[1], str(models / INDEX_FILE))


def _with_one(vectors: np.ndarray) -> np.ndarray:
    """The coordinate that multiplies the bias."""
    return np.column_stack([vectors, np.ones(len(vectors), np.float32)])


class _Glue:
    def __init__(self) -> None:
        models = os.environ["ARCREC_MODELS"]
        bundle = active_bundle(models)
        faiss.omp_set_num_threads(1)
        self.index = faiss.read_index(str(Path(models, INDEX_FILE)))
        self.item_ids = bundle.listing.ids.strings.tolist()
        self.user_rows = {name: row for row, name in enumerate(bundle.user_ids.strings.tolist())}
        self.users = _with_one(bundle.model.user_vectors)

    def for_user(self, user_id: str, k: int) -> dict[str, object]:
        return self.search(self.users[self.user_rows[user_id], None], k)

    def search(self, query: np.ndarray, k: int) -> dict[str, object]:
        scores, rows = self.index.search(query, k)
        pairs = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
        return {"items": [{"id": self.item_ids[row], "score": score} for row, score in pairs]}


def _json(fields: dict[str, object]) -> Response:
    return Response(orjson.dumps(fields), media_type="application/json")


def _with_rare_collections(app: FastAPI) -> FastAPI:
    """As in arcrec's workers."""
    gc.freeze()
    gc.set_threshold(10_000)
    return app


def usual() -> FastAPI:
    app, glue = FastAPI(), _Glue()

    @app.get(USER_PATH, response_model=Answer)
    def recommend(user_id: str, k: int = 10) -> dict[str, object]:
        return glue.for_user(user_id, k)

    return app


def tuned() -> FastAPI:
    app, glue = FastAPI(), _Glue()

    @app.get(USER_PATH)
    async def recommend(user_id: str, k: int = 10) -> Response:
        return _json(glue.for_user(user_id, k))

    @app.post("/v1/recommendations")
    async def recommend_for_vector(query: Query) -> Response:
        return _json(glue.search(np.array([[*query.vector, 1.0]], np.float32), query.k))

    return _with_rare_collections(app)


def tuned_with_redis() -> FastAPI:
    app, glue, redis = FastAPI(), _Glue(), Redis.from_url(os.environ["ARCREC_STATE"])

    @app.get(USER_PATH)
    async def recommend(user_id: str, k: int = 10) -> Response:
        await redis.get(f"events:{user_id}")
        return _json(glue.for_user(user_id, k))

    return _with_rare_collections(app)


def empty() -> object:
    """The most that uvicorn can do."""

    async def app(scope, receive, send):
        if scope["type"] == "http":
            headers = [(b"content-length", b"2")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": b"{}"})

    return app
