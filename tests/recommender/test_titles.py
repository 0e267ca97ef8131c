import numpy as np
import pytest

from arcrec.bundle.strings import Strings
from arcrec.recommender.titles import TitleSieve

LETTERS = list("abcdefghiklmnoprstuABCDEßİéΣ漢  1")


@pytest.mark.parametrize("count", [1, 9, 5000])
def test_the_sieve_keeps_every_match_and_few_others(count):
    random = np.random.default_rng(count)
    titles = ["".join(random.choice(LETTERS, random.integers(60))) for _ in range(count)]
    sieve = TitleSieve(Strings.of(titles))
    assert sieve.may_hold([]).tolist() == [True] * count
    for title in random.choice(titles, 30):
        words = title[random.integers(20) :][: random.integers(1, 9)].swapcase().split()
        holding = [all(word.casefold() in one.casefold() for word in words) for one in titles]
        assert sieve.may_hold(words)[holding].all()
    assert sieve.may_hold(["unheard", "of"]).sum() <= count / 100
