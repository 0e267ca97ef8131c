"""Item files, and the titles in a log."""

import polars as pl
import pytest

from arcrec.errors import InputError
from arcrec_trainer.data.catalogue import Catalogue, read_catalogue
from arcrec_trainer.data.options import ReadOptions
from tests.data.files import left_out, read, save

TITLE = "Misérables, Les (1995)"
ITEM_FILES = {
    "movies.csv": f'movieId,title,genres\n73,"{TITLE}",Action|War\n',
    "bare.csv": f"73;{TITLE};Action | War\n",
    "lists.csv": f"name;tags;id\n{TITLE};['Action', 'War'];73\n",
    "items.jsonl": f'{{"id": 73, "title": "{TITLE}", "tags": ["Action", "War"]}}',
    "movies.dat": f"73::{TITLE}::Action|War\n",
    "u.item": f"73|{TITLE}|01-Jan-1995||url|0|1{'|0' * 15}|1|0\n",
}
EXPECTED = Catalogue({"73": TITLE}, {"73": ("Action", "War")}, set(), ["73"])


@pytest.mark.parametrize("name", ITEM_FILES)
def test_every_form_gives_the_same_catalogue(tmp_path, name):
    assert read_catalogue(save(tmp_path, ITEM_FILES[name], name))[0] == EXPECTED


def test_a_list_column_holds_tags():
    frame = pl.DataFrame({"sku": [73], "name": [TITLE], "tags": [["Action", None, "War"]]})
    assert read_catalogue(frame)[0] == EXPECTED


@pytest.mark.parametrize("name", ["movies.dat", "u.item", "movie_titles.csv"])
def test_a_movie_list_is_utf8_unless_an_option_says_otherwise(tmp_path, name):
    content = ITEM_FILES.get(name, f"73,NULL,{TITLE}\n")
    assert read_catalogue(save(tmp_path, content, name))[0].titles == {"73": TITLE}
    path = save(tmp_path, content.encode("latin-1"), name)
    with pytest.raises(InputError, match="--items-encoding cp1252"):
        read_catalogue(path)
    assert read_catalogue(path, ReadOptions(items_encoding="cp1252"))[0].titles == {"73": TITLE}


def test_a_list_of_numbers_holds_tags(tmp_path):
    path = save(tmp_path, '{"id": 1, "tags": [28, 12]}\n{"id": 2, "tags": "[2020] a|b"}', "a.json")
    assert read_catalogue(path)[0].tags == {"1": ("28", "12"), "2": ("[2020] a", "b")}


def test_without_a_header_a_price_is_neither_title_nor_tag(tmp_path):
    path = save(tmp_path, "1,2.5,Mug\n2,9.99,Pan\n")
    with pytest.raises(InputError, match=r"column 2 .*--title-column"):
        read_catalogue(path)
    with pytest.raises(InputError, match=r"column 2 .*--tags-column"):
        read_catalogue(path, ReadOptions(title_column="3"))
    catalogue, _ = read_catalogue(path, ReadOptions(title_column="3", tags_column="none"))
    assert (catalogue.titles, catalogue.tags) == ({"1": "Mug", "2": "Pan"}, {})


def test_stray_quotes_stay_in_titles(tmp_path):
    path = save(tmp_path, 'id\tname\n1\t"Big" Mug\n2\t9" Pan\n3\t"A ""B"""\n')
    assert read_catalogue(path)[0].titles == {"1": '"Big" Mug', "2": '9" Pan', "3": 'A "B"'}


def test_any_row_of_an_item_can_hide_it(tmp_path):
    path = save(tmp_path, "id,title,hidden\na,Mug,\nb,Pan,no\na,Cup,TRUE\nc,Pot\n")
    catalogue, report = read_catalogue(path)
    assert (catalogue.titles, catalogue.hidden) == ({"a": "Mug", "b": "Pan", "c": "Pot"}, {"a"})
    assert left_out(report) == {"the item is in an earlier row": (4,)}
    with pytest.raises(InputError, match="line 2: 'maybe'"):
        read_catalogue(save(tmp_path, "id,hidden\na,maybe\n"))


def test_a_log_gives_each_item_its_commonest_title(tmp_path):
    rows = "".join(f"1,a,{title}\n" for title in ["damaged", "", "", "", "MUG ", "MUG"])
    assert read(tmp_path, f"user,item,description\n{rows}1,b,\n")[2].titles == {"a": "MUG"}
