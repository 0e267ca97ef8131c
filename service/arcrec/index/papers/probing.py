"""Looks a query up in hash tables, and then in the buckets that it most nearly fell into.

A move changes one hash value, and costs the square of the query's distance from that boundary.
Sets of moves are tried in order of their total cost, over all tables at once (after Lv et al.).
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Rows
from arcrec.compiled import INNER, OUTER, kernel
from arcrec.index.papers.candidates import Candidates, add, add_all, begin, project
from arcrec.index.papers.hashes import FARTHEST
from arcrec.index.papers.heap import Heap, pop, push

MOST_PROBES = 1 << 15  # past this, a scan of everything is usually the quicker way

Keys = NDArray[np.uint64]


class Tables(NamedTuple):
    planes: Floats  # (dim, tables · bits, in whole lanes)
    shifts: Floats
    weights: Keys  # (tables, bits + 1): of each hash value, then the table's salt
    directory: Rows  # by a key's leading bits: the first bucket that has them
    keys: Keys  # (buckets,), ascending
    starts: Rows  # (buckets + 1,)
    rows: Rows  # (tables · items,)
    trailing: int  # the bits of a key that the directory ignores
    l2: bool


class Probes(NamedTuple):
    """One thread's working memory. A probe is a set of moves, known by its key and last move."""

    projections: Floats
    move_costs: Floats  # (tables · moves,): ascending within a table
    move_steps: Keys  # beside them: what each adds to a key
    queue: Heap
    keys: Keys
    last_moves: Rows

    @classmethod
    def with_room(cls, tables: Tables) -> Self:
        moves, room = 2 * tables.weights.size, MOST_PROBES + len(tables.weights)
        return cls(
            np.empty(len(tables.shifts), np.float32),
            np.empty(moves, np.float32),
            np.empty(moves, np.uint64),
            Heap.with_room(room),
            np.empty(room, np.uint64),
            np.empty(room, np.int32),
        )


@kernel(**OUTER)
def look_up(
    tables: Tables, found: Candidates, probes: Probes, point: Floats, excluded: Rows, budget: int
) -> int:
    """Lists the query's own buckets, then others until `budget` rows are listed."""
    begin(found, excluded)
    if budget >= len(found.costs):
        return add_all(found)
    project(point, tables.planes, tables.shifts, probes.projections)
    listed = 0
    for table in range(len(tables.weights)):
        probes.keys[table] = _key(tables, probes, table)
        listed = _add_bucket(tables, found, listed, probes.keys[table])
    return listed if listed >= budget else _probe(tables, found, probes, listed, budget)


@kernel(**INNER)
def _value(tables: Tables, projection: Any) -> Any:
    if not tables.l2:
        return np.int64(projection >= 0)
    return np.int64(np.floor(min(projection, FARTHEST) if projection > -FARTHEST else -FARTHEST))


@kernel(**INNER)
def _key(tables: Tables, probes: Probes, table: Any) -> Any:
    bits = tables.weights.shape[1] - 1
    key = tables.weights[table, bits]
    for bit in range(bits):
        value = _value(tables, probes.projections[table * bits + bit])
        key += np.uint64(value) * tables.weights[table, bit]
    return key


@kernel(**INNER)
def _add_bucket(tables: Tables, found: Candidates, listed: Any, key: Any) -> Any:
    leading = np.int64(key >> np.uint64(tables.trailing))
    for bucket in range(tables.directory[leading], tables.directory[leading + 1]):
        if tables.keys[bucket] == key:
            return add(found, listed, tables.rows, tables.starts[bucket], tables.starts[bucket + 1])
    return listed


@kernel(**INNER)
def _probe(tables: Tables, found: Candidates, probes: Probes, listed: Any, budget: int) -> Any:
    """Each probe leads to two more: with its last move replaced by the next, and with both."""
    queue, costs, steps = probes.queue, probes.move_costs, probes.move_steps
    moves = (tables.weights.shape[1] - 1) * (2 if tables.l2 else 1)
    waiting, made = 0, len(tables.weights)
    for table in range(made):
        _sort_moves(tables, probes, table, table * moves)
        probes.keys[table] += steps[table * moves]
        probes.last_moves[table] = table * moves
        waiting = push(queue, waiting, costs[table * moves], table)
    while waiting and listed < budget and made < len(probes.keys):
        probe, cost = queue.entries[0], queue.costs[0]
        waiting = pop(queue, waiting)
        key, move = probes.keys[probe], probes.last_moves[probe] + 1
        listed = _add_bucket(tables, found, listed, key)
        if np.uint32(move) % np.uint32(moves):
            probes.keys[made] = key + steps[move]
            probes.keys[probe] = key + steps[move] - steps[move - 1]
            probes.last_moves[made] = probes.last_moves[probe] = move
            waiting = push(queue, waiting, cost + costs[move], made)
            waiting = push(queue, waiting, cost + costs[move] - costs[move - 1], probe)
            made += 1
    return listed


@kernel(**INNER)
def _sort_moves(tables: Tables, probes: Probes, table: Any, first: Any) -> None:
    """A sign can flip. An integer can fall or rise; a set with both just repeats a bucket."""
    bits = tables.weights.shape[1] - 1
    for move in range(2 * bits if tables.l2 else bits):
        bit = move if move < bits else move - bits
        gap, weight = probes.projections[table * bits + bit], tables.weights[table, bit]
        falls = move < bits if tables.l2 else gap >= 0
        if tables.l2:
            gap -= np.floor(gap) + np.float32(not falls)
        hole = first + move
        while hole > first and probes.move_costs[hole - 1] > gap * gap:
            probes.move_costs[hole] = probes.move_costs[hole - 1]
            probes.move_steps[hole] = probes.move_steps[hole - 1]
            hole -= 1
        probes.move_costs[hole] = gap * gap
        probes.move_steps[hole] = np.uint64(0) - weight if falls else weight
