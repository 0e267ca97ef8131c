"""ScaNN, FAISS and hnswlib, each in several builds, behind one interface.

A peer gets the same problem: the bias is one more coordinate, and its queries come ready-made.
"""

from dataclasses import dataclass, field

import faiss
import hnswlib
import numpy as np
import scann


@dataclass
class Peer:
    """One build. `effort` trades speed for recall; `variants` are its other search settings."""

    family: str
    settings: dict = field(default_factory=dict)
    sphere: bool = False  # the Xbox transformation, in place of plain inner products

    multiple = 4  # of dimensions, which the library's vector code prefers
    most_effort = 300

    @property
    def name(self):
        parts = [self.family, *(f"{key}={value}" for key, value in self.settings.items())]
        return " ".join(parts + ["sphere"] * self.sphere)

    def points(self, model):
        points = model.item_vectors
        if model.item_biases.any():
            points = np.column_stack([points, model.item_biases - model.item_biases.mean()])
        if self.sphere:
            squares = np.square(points).sum(axis=1)
            points = np.column_stack([points, np.sqrt(squares.max() - squares)])
        return self._padded(points)

    def queries(self, model, queries):
        added = [np.ones(len(queries))] * bool(model.item_biases.any())
        added += [np.zeros(len(queries))] * self.sphere
        return self._padded(np.column_stack([queries, *added]))

    def variants(self, k):
        return [0]

    def _padded(self, vectors):
        padded = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % self.multiple)))
        return np.ascontiguousarray(padded, np.float32)


class Scann(Peer):
    multiple = 2

    def build(self, points, path):
        settings = self.settings
        builder = scann.scann_ops_pybind.builder(points, 10, "dot_product").tree(
            settings["leaves"],
            num_leaves_to_search=10,
            training_sample_size=min(len(points), 100_000),
            min_partition_size=10,
            spherical=settings.get("spherical", False),
            quantize_centroids=True,
            soar_lambda=settings.get("soar"),
            overretrieve_factor=1.5 if "soar" in settings else None,
        )
        if settings.get("int8"):
            builder = builder.score_brute_force(scann.ReorderType.INT8)
        else:
            threshold = settings.get("anisotropic", float("nan"))
            builder = builder.score_ah(settings.get("block", 2), threshold).reorder(100)
        path.mkdir(exist_ok=True)
        builder.build().serialize(str(path), relative_path=True)

    def load(self, path, dim):
        return scann.scann_ops_pybind.load_searcher(str(path))

    def variants(self, k):
        """How many candidates are rescored."""
        if self.settings.get("int8"):
            return [k]
        return [round(k * factor) for factor in (1.2, 1.6, 2.2, 3, 4.5, 7, 14)]

    def call(self, index, k, effort, variant):
        return index.search, (k, variant, effort)

    def rows(self, answer):
        return answer[0]


class Faiss(Peer):
    def build(self, points, path):
        metric = faiss.METRIC_L2 if self.sphere else faiss.METRIC_INNER_PRODUCT
        recipe = self.settings["recipe"].format(half=points.shape[1] // 2, dim=points.shape[1])
        index = faiss.index_factory(points.shape[1], recipe, metric)
        if isinstance(index, faiss.IndexHNSW):
            index.hnsw.efConstruction = 100
        index.train(np.random.default_rng(0).permutation(points)[:125_000])
        index.add(points)
        faiss.write_index(index, str(path))

    def load(self, path, dim):
        faiss.omp_set_num_threads(1)
        return faiss.read_index(str(path))

    def queries(self, model, queries):
        return super().queries(model, queries)[:, None]

    def variants(self, k):
        return [1.5, 2, 3, 4.5, 7, 14] if "RFlat" in self.settings["recipe"] else [0]

    def call(self, index, k, effort, variant):
        if isinstance(index, faiss.IndexHNSW):
            index.hnsw.efSearch = effort
        elif not isinstance(index, faiss.IndexFlat):
            faiss.extract_index_ivf(index).nprobe = effort
        if variant:
            index.k_factor = variant
        return index.search, (k,)

    def rows(self, answer):
        return answer[1][0]


class FaissHnsw(Faiss):
    most_effort = 2500


class FaissFlat(Faiss):
    """Without the bias, which would only cost it time. It is the yardstick of `exact`."""

    multiple = 1

    def points(self, model):
        return np.array(model.item_vectors)

    def queries(self, model, queries):
        return np.array(queries)[:, None]


class Hnswlib(Peer):
    most_effort = 2500

    def build(self, points, path):
        index = hnswlib.Index("l2" if self.sphere else "ip", points.shape[1])
        index.init_index(len(points), self.settings["links"], ef_construction=200)
        index.add_items(points)
        index.save_index(str(path))

    def load(self, path, dim):
        index = hnswlib.Index("l2" if self.sphere else "ip", dim)
        index.load_index(str(path))
        index.set_num_threads(1)
        return index

    def call(self, index, k, effort, variant):
        index.set_ef(effort)
        return index.knn_query, (k,)

    def rows(self, answer):
        return answer[0][0]


FLAT = FaissFlat("FAISS flat", {"recipe": "Flat"})


def peers_for(items):
    fewest, few, some, many = (round(factor * items**0.5) for factor in (0.5, 1, 2, 4))
    fast_scan = "FAISS IVF-PQ fast scan"
    return [
        Scann("ScaNN", {"leaves": fewest // 2, "anisotropic": 0.2}),
        Scann("ScaNN", {"leaves": fewest, "anisotropic": 0.2}),
        Scann("ScaNN", {"leaves": few, "anisotropic": 0.2}),
        Scann("ScaNN", {"leaves": few, "anisotropic": 0.2, "spherical": True}),
        Scann("ScaNN", {"leaves": few, "anisotropic": 0.2, "soar": 1.5}),
        Scann("ScaNN", {"leaves": some, "spherical": True}),
        Scann("ScaNN", {"leaves": some, "anisotropic": 0.2, "soar": 1.5}),
        Scann("ScaNN", {"leaves": some, "block": 1}),
        Scann("ScaNN", {"leaves": many, "anisotropic": 0.2}),
        Scann("ScaNN", {"leaves": some, "int8": True}),
        Faiss("FAISS IVFFlat", {"recipe": f"IVF{some},Flat"}),
        Faiss("FAISS IVFFlat", {"recipe": f"IVF{many},Flat"}, sphere=True),
        Faiss(fast_scan, {"recipe": f"IVF{few},PQ{{dim}}x4fs,RFlat"}),
        Faiss(fast_scan, {"recipe": f"IVF{some},PQ{{half}}x4fs,RFlat"}, sphere=True),
        Faiss(fast_scan, {"recipe": f"IVF{some},PQ{{half}}x4fsr,RFlat"}),
        FaissHnsw("FAISS HNSW", {"recipe": "HNSW24"}),
        Hnswlib("hnswlib", {"links": 16}),
        Hnswlib("hnswlib", {"links": 32}),
    ]
