"""The one loop of `ibpr-paper`, `bpr` and `coe`: stochastic gradient ascent on triples.

Each maximises ln sigmoid(closeness(x, preferred) - closeness(x, other)) less a Gaussian prior. They
differ in closeness alone, and its gradient on either vector is a mix of the two vectors.
"""

import numpy as np
from numpy import float32, uint64

from arcrec.arrays import Floats
from arcrec.compiled import kernel
from arcrec.lanes import LANES, load, splat, store, total
from arcrec_trainer.models.papers.sampler import Batch

ANGLE, PRODUCT, DISTANCE = range(3)
REORDER = {"reassoc", "contract", "nsz", "arcp"}  # Sums and quotients vectorise only so.
GROUP = 16  # triples whose roots, quotients and sigmoids are worked out side by side
ONE, TINY = float32(1), float32(1e-12)
# The gradient of an angle or a distance is 0/0 where two vectors meet. This near, it fades out.
NEAREST_SQUARED = float32(1e-3)


@kernel(fastmath=REORDER)
def ascend(
    rule: int, batch: Batch, users: Floats, items: Floats, rate: float32, regularization: float32
) -> None:
    """One step for each triple, from its vectors as its group found them. Rows are whole lanes."""
    terms = np.zeros((5, GROUP), float32)
    for start in range(0, len(batch), GROUP):
        count = min(GROUP, len(batch) - start)
        for member in range(count):
            _multiply(batch, uint64(start + member), users, items, terms, member)
        for member in range(GROUP):
            xx, ii, jj = terms[0, member], terms[1, member], terms[2, member]
            near, across_i, user_i, own_i = closeness(rule, xx, ii, terms[3, member])
            far, across_j, user_j, own_j = closeness(rule, xx, jj, terms[4, member])
            step, keep = rate / (ONE + _exp(near - far)), ONE - rate * regularization
            terms[0, member] = keep + step * (user_i - user_j)
            terms[1, member], terms[2, member] = keep + step * own_i, keep - step * own_j
            terms[3, member], terms[4, member] = step * across_i, step * across_j
        for member in range(count):
            _mix(batch, uint64(start + member), users, items, terms, member)


@kernel(fastmath=REORDER, forceinline=True)
def closeness(
    rule: int, xx: float32, yy: float32, xy: float32
) -> tuple[float32, float32, float32, float32]:
    """From inner products: (c, a, p, q), where dc/dx = a y + p x and dc/dy = a x + q y.

    c is minus the angle (Eq. 8), the inner product (Eq. 4) or minus the distance.
    """
    if rule == PRODUCT:
        return xy, ONE, float32(0), float32(0)
    if rule == DISTANCE:
        distance = np.sqrt(max(xx + yy - xy - xy, NEAREST_SQUARED))
        return -distance, ONE / distance, -ONE / distance, -ONE / distance
    xx, yy = xx + TINY, yy + TINY
    lengths = np.sqrt(xx * yy)
    cosine = min(max(xy / lengths, -ONE), ONE)
    slope = ONE / np.sqrt(max(ONE - cosine * cosine, NEAREST_SQUARED))
    return -_arccos(cosine), slope / lengths, -slope * cosine / xx, -slope * cosine / yy


@kernel(forceinline=True, _nrt=False)
def _multiply(
    batch: Batch, triple: uint64, users: Floats, items: Floats, terms: Floats, member: int
) -> None:
    """Leaves the triple's five inner products in `terms`."""
    width = users.shape[1]
    user, preferred, other = batch[triple, 0], batch[triple, 1], batch[triple, 2]
    xx = ii = jj = xi = xj = splat(float32(0))
    for lane in range(0, width, LANES):
        x = load(users, user * width + lane)
        i, j = load(items, preferred * width + lane), load(items, other * width + lane)
        xx, ii, jj, xi, xj = xx + x * x, ii + i * i, jj + j * j, xi + x * i, xj + x * j
    terms[0, member], terms[1, member], terms[2, member] = total(xx), total(ii), total(jj)
    terms[3, member], terms[4, member] = total(xi), total(xj)


@kernel(forceinline=True, _nrt=False)
def _mix(
    batch: Batch, triple: uint64, users: Floats, items: Floats, terms: Floats, member: int
) -> None:
    """`terms` say how much of itself each vector keeps, and how much it takes of the others."""
    width = users.shape[1]
    user, preferred, other = batch[triple, 0], batch[triple, 1], batch[triple, 2]
    keep_x, keep_i = splat(terms[0, member]), splat(terms[1, member])
    keep_j, pull, push = splat(terms[2, member]), splat(terms[3, member]), splat(terms[4, member])
    for lane in range(0, width, LANES):
        x = load(users, user * width + lane)
        i, j = load(items, preferred * width + lane), load(items, other * width + lane)
        store(users, user * width + lane, keep_x * x + pull * i - push * j)
        store(items, preferred * width + lane, keep_i * i + pull * x)
        store(items, other * width + lane, keep_j * j - push * x)


@kernel(fastmath=REORDER, forceinline=True)
def _arccos(cosine: float32) -> float32:
    """Within 7e-5 (Abramowitz and Stegun, 4.4.45). The library's calls do not vectorise."""
    size, right_angle = abs(cosine), float32(np.pi / 2)
    curve = float32(-0.2121144) + size * (float32(0.074261) - size * float32(0.0187293))
    acute = np.sqrt(ONE - size) * (float32(1.5707288) + size * curve)
    return float32(right_angle - np.copysign(right_angle - acute, cosine))


@kernel(fastmath=REORDER, forceinline=True)
def _exp(power: float32) -> float32:
    """A short series for the 64th root, squared six times."""
    part = min(max(power, float32(-20)), float32(20)) * float32(1 / 64)
    root = ONE + part * (ONE + part * (float32(1 / 2) + part * float32(1 / 6)))
    for _ in range(6):
        root *= root
    return float32(root)
