"""`arcrec recommend --all` beside implicit's batch `recommend`, on the same vectors and cores.

    python -m benchmarks.serving.bulk MODELS [--peer-users N]

Both leave out seen items. implicit is timed in this process, with its model already in memory, and
writes no file. Its time is linear in users, so `--peer-users` may time some and scale up.
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from arcrec import Recommender
from arcrec.bundle.contents import Bundle
from arcrec.cores import available_cores
from benchmarks.serving.load import arcrec_command
from benchmarks.serving.peers import active_bundle


def implicit_lists(bundle: Bundle, users: int) -> tuple[float, np.ndarray]:
    """The seconds for all users, with the better of BLAS's thread settings, and the lists."""
    model, seen = bundle.model, bundle.history.seen.take(np.arange(users))
    with threadpool_limits(1, "blas"):
        peer = AlternatingLeastSquares(model.dim + 1)
    peer.item_factors = np.column_stack([model.item_vectors, model.item_biases])
    peer.user_factors = np.column_stack([model.user_vectors[:users], np.ones(users, np.float32)])
    shape = users, bundle.manifest.items
    matrix = csr_matrix((np.ones(len(seen.rows), np.float32), seen.rows, seen.offsets), shape)
    seconds = []
    for threads in (1, available_cores()):
        with threadpool_limits(threads, "blas"):
            began = time.perf_counter()
            rows, _ = peer.recommend(np.arange(users), matrix, N=10)
            seconds.append((time.perf_counter() - began) * bundle.manifest.users / users)
    return min(seconds), rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--peer-users", type=int)
    arguments = parser.parse_args()
    bundle = active_bundle(arguments.models)
    users = min(arguments.peer_users or bundle.manifest.users, bundle.manifest.users)
    peer_seconds, exact = implicit_lists(bundle, users)
    print(f"{bundle.manifest.users:,} users, {bundle.manifest.items:,} items")
    print(f"implicit: {peer_seconds:.2f} s, timed on {users:,} users")

    with TemporaryDirectory() as folder:
        state = f"{folder}/state.db"
        recommender = Recommender.open(arguments.models, state=state)
        next(recommender.recommend_many([bundle.user_ids.strings[0]]))
        began = time.perf_counter()
        batches = [batch.rows for batch in recommender.recommend_many(seen="exclude")]
        seconds = time.perf_counter() - began
        recall = (np.concatenate(batches)[:users, :, None] == exact[:, None]).any(axis=2).mean()
        print(
            f"recommend_many: {seconds:.2f} s, {peer_seconds / seconds:.1f}x, recall {recall:.3f}"
        )

        places = ["--models", arguments.models, "--state", state, "--output", f"{folder}/lists.csv"]
        subprocess.run(
            arcrec_command("recommend", "anyone", *places), check=True, capture_output=True
        )
        began = time.perf_counter()
        command = arcrec_command("recommend", "--all", "--seen", "exclude", *places)
        private = _peak_private_megabytes(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        seconds = time.perf_counter() - began
    print(f"The command, with start-up and CSV: {seconds:.2f} s, {peer_seconds / seconds:.1f}x")
    print(f"Its peak private memory: {private:.0f} MB. The target is 2x.")


def _peak_private_megabytes(process: subprocess.Popen[bytes]) -> float:
    peak = 0
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("RssAnon"):
                peak = max(peak, int(line.split()[1]))
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"the command ended with {process.returncode}")
    return peak * 1024 / 1e6


if __name__ == "__main__":
    main()
