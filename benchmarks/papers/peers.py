"""Fits Cornac's IBPR or implicit's BPR on one core, for `benchmarks.papers.training`.

    python benchmarks/papers/peers.py cornac|implicit MATRIX.npz VECTORS.npz SETTINGS_AS_JSON

It runs in an environment of its own and imports nothing of arcrec, which must not need torch.
"""

import json
import sys
import time

import numpy as np
from scipy.sparse import csr_matrix, load_npz


def cornac_ibpr(matrix, dim, epochs, learning_rate, regularization):
    import cornac
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.optim.Adam([torch.zeros(1)])  # Its imports are no part of training.
    entries = matrix.tocoo()
    maps = ({row: row for row in range(count)} for count in matrix.shape)
    ratings = entries.row, entries.col, entries.data
    data = cornac.data.Dataset(*matrix.shape, *maps, ratings, seed=0)
    model = cornac.models.IBPR(dim, epochs, learning_rate, regularization, verbose=False)
    started = time.process_time()
    model.fit(data)
    return model.U, model.V, time.process_time() - started


def implicit_bpr(matrix, dim, epochs, learning_rate, regularization):
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    model = BayesianPersonalizedRanking(
        dim, learning_rate, regularization, iterations=epochs, num_threads=1, random_state=0
    )
    started = time.process_time()
    model.fit(matrix, show_progress=False)
    return model.user_factors, model.item_factors, time.process_time() - started


if __name__ == "__main__":
    peer, source, target, settings = sys.argv[1:]
    fit = {"cornac": cornac_ibpr, "implicit": implicit_bpr}[peer]
    users, items, seconds = fit(csr_matrix(load_npz(source)), **json.loads(settings))
    np.savez(target, users=users, items=items, seconds=seconds)
