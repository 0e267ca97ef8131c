"""Decides which items share a block, which blocks a cell, and which cells a district."""

from dataclasses import replace

import numpy as np

from arcrec.arrays import Floats, NamedArrays, Rows
from arcrec.index.building.clustering import Labels, Weights, cluster, in_groups, weighted_means
from arcrec.index.protocol import Job
from arcrec.index.reduction import centre_of, directions, typical_length
from arcrec.index.scanning.codes import VACANT, encode, in_blocks, item_arrays
from arcrec.lanes import LANES, whole_lanes
from arcrec.model import Model

_USUAL_EFFORT = 0.5
_RADIUS_SHARE = _USUAL_EFFORT / 2  # an item's own radius tells half as much as its cell's
_DROP_SHARE = 0.6  # of the fall in prospects, since they are only a guess


def in_one_run(model: Model) -> NamedArrays:
    """Without cells. High biases come first, so that a scan's floor rises early."""
    rows = in_blocks(np.argsort(-model.item_biases, kind="stable"))
    return item_arrays(model, centre_of(model.item_vectors), rows, np.zeros_like(model.item_biases))


def in_cells(model: Model, queries: Floats, answers: Rows, cells: int, job: Job) -> NamedArrays:
    """Cells are made small around `answers`, rows that searches returned, repeats included.

    Without answers, they are laid out for exact searches.
    """
    vectors, biases = model.item_vectors, model.item_biases
    centre = centre_of(vectors)
    length = typical_length(directions(model.metric, queries, centre))
    weights = np.sqrt(np.bincount(answers, minlength=len(vectors)) + 0.3)
    # The bias as a distance: moving an item this far changes its score at most as much.
    lifts = (biases - np.median(biases)) / length
    # Where drops see to the bias, cells are best spent on the vectors alone.
    points = vectors - centre if len(answers) else np.column_stack([vectors - centre, lifts])
    labels = _cell_labels(points, weights, cells, job)
    slots = whole_lanes(cells)
    summary, radii = _summarised(model, weights, labels, slots)
    cell_radii = weighted_means(radii[:, None], weights, labels, slots)[:, 0]

    # Items that may score far above their mean go first, so that later blocks can be skipped.
    radius_share = _RADIUS_SHARE if len(answers) else 1.0
    prospects = lifts + radius_share * (radii - cell_radii[labels])
    rows, starts = _whole_blocks(labels, np.lexsort((-prospects, labels)), slots)
    shortcuts: NamedArrays = {}
    if len(answers):
        own = labels[rows[:, 0]]  # by block: its cell
        highest = prospects[rows[starts[own], 0]]
        # A cell whose first item lies far out promises more than its highest bias shows.
        unshown = highest - (summary.item_biases[own] - np.median(biases)) / length
        cell_radii[own] = cell_radii[own] + np.maximum(unshown, 0) / _USUAL_EFFORT
        shortcuts = _districts(summary, cell_radii, labels.max() + 1, centre) | {
            "drops": (_DROP_SHARE * length * (highest - prospects[rows[:, 0]])).astype(np.float32),
            "usual_length": np.array([length], np.float32),
        }
    means = encode(summary, centre, in_blocks(np.arange(slots)), cell_radii)
    arrays = item_arrays(model, centre, rows, radii) | shortcuts
    return arrays | {"cell_codes": means.codes, "cell_terms": means.terms, "cell_starts": starts}


def _cell_labels(points: Floats, weights: Weights, cells: int, job: Job) -> Labels:
    """Numbered without gaps, and so that each 16 cells are neighbours."""
    labels = np.unique(cluster(points, weights, cells, job), return_inverse=True)[1]
    means = weighted_means(points, weights, labels, labels.max() + 1)
    return np.argsort(in_groups(means, LANES))[labels]


def _districts(cells: Model, cell_radii: Floats, filled: int, centre: Floats) -> NamedArrays:
    """A district's radius reaches its farthest cell, and is no less than any cell's own."""
    labels, slots = np.arange(filled) // LANES, whole_lanes(len(cell_radii) // LANES)
    vectors, biases = cells.item_vectors[:filled], cells.item_biases[:filled]
    members = replace(cells, item_vectors=vectors, item_biases=biases)
    summary, distances = _summarised(members, np.ones(filled), labels, slots)
    radii = np.zeros(slots, np.float32)
    np.maximum.at(radii, labels, np.maximum(distances, cell_radii[:filled]))
    means = encode(summary, centre, in_blocks(np.arange(slots)), radii)
    return {"district_codes": means.codes, "district_terms": means.terms}


def _summarised(model: Model, weights: Weights, labels: Labels, slots: int) -> tuple[Model, Floats]:
    """Each label's mean and highest bias, as an item; and each item's distance from its mean."""
    means = weighted_means(model.item_vectors, weights, labels, slots)
    highest = np.full(slots, np.finfo(np.float32).min / 2, np.float32)
    np.maximum.at(highest, labels, model.item_biases)
    strays = model.item_vectors - means[labels]
    squares = np.einsum("id,id->i", strays, strays, dtype=np.float64)
    distances = (np.sqrt(squares) * 1.0001).astype(np.float32)  # rounded up: exactness needs it
    return replace(model, item_vectors=means, item_biases=highest), distances


def _whole_blocks(labels: Labels, order: Labels, cells: int) -> tuple[Rows, Rows]:
    """The rows by slot, and each cell's first block. `order` lists the rows cell by cell."""
    sizes = np.bincount(labels, minlength=cells)
    starts = np.concatenate([[0], np.cumsum(-(-sizes // LANES))])
    vacant_before = starts[:-1] * LANES - (np.cumsum(sizes) - sizes)
    rows = np.full(starts[-1] * LANES, VACANT, np.int32)
    rows[np.arange(len(order)) + vacant_before[labels[order]]] = order
    return rows.reshape(-1, LANES), starts.astype(np.int32)
