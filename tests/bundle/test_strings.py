import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from arcrec.bundle.strings import MISSING, Ids

TEXTS = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=5)


@settings(derandomize=True, deadline=None)
@given(st.lists(TEXTS, unique=True), st.lists(TEXTS))
def test_ids_behave_like_a_list(stored, others):
    ids = Ids.of(stored)
    asked = [*stored, *others]
    assert ids.rows(asked).tolist() == [stored.index(a) if a in stored else MISSING for a in asked]
    assert ids.strings.tolist() == stored
    assert ids.strings.take(np.arange(len(stored), dtype=np.int32)[::-1].copy()) == stored[::-1]


def test_a_prefix_or_an_extension_of_an_id_is_another_id():
    assert Ids.of(["abc"]).rows(["ab", "abcd", "abc", ""]).tolist() == [-1, -1, 0, -1]


def test_many_long_ids_are_found_and_taken():
    stored = [f"{number}é" * (number % 90) + str(number) for number in range(500)]
    ids, rows = Ids.of(stored), np.random.default_rng(0).integers(500, size=300, dtype=np.int32)
    taken = ids.strings.take(rows)
    assert taken == [stored[row] for row in rows]
    assert ids.rows([*taken, "none"]).tolist() == [*rows, MISSING]
