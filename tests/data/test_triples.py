"""Files of `user,preferred,other`."""

from arcrec_trainer.data.triples import is_triples, read_triples
from tests.data.files import left_out, save


def test_triples_are_numbered_together_and_a_tie_is_left_out(tmp_path):
    path = save(tmp_path, "user,preferred,other\nu,b,a\nv,d,d\nw,a,c\n", "triples.csv")
    triples, report = read_triples(path)
    assert (triples.user_ids, triples.item_ids) == (["u", "w"], ["a", "b", "c"])
    rows = (triples.user_rows, triples.item_rows, triples.other_rows)
    assert [column.tolist() for column in rows] == [[0, 1], [1, 0], [0, 2]]
    assert left_out(report) == {"the two items are the same": (3,)}
    assert is_triples(path)
    assert not is_triples(save(tmp_path, "user,item,other\n1,2,3\n"))
