"""No row vanishes unreported, and a refusal names its cause."""

import gzip
import tarfile

import pytest

from arcrec.errors import InputError
from arcrec_trainer.data import database
from tests.data.files import left_out, pairs, read, save

BAD_ROWS = {
    "9,9": "too few fields",
    "9,9,3,4,5": "too many fields",
    ",9,3,4": "no user id",
    "9, ,3,4": "no item id",
    "9,9,good,4": "the value is not a finite number",
    "9,9,1e99,4": "the value is not a finite number",
    "9,9,3,soon": "the time is not a date or an epoch time",
    "9\0,9,3,4": "a NUL character in an id",
    "9" * 257 + ",9,3,4": "an id of more than 256 characters",
    "1.23457E+17,9,3,4": "an id rounded to a number such as 1.23E+17",
    '9,"9,3,4': "not a well-formed record",
    "user,item,rating,time": "the header again",
}


@pytest.mark.parametrize("row", BAD_ROWS, ids=BAD_ROWS.values())
def test_one_bad_row_is_reported_with_its_line(tmp_path, row):
    log, report, _ = read(tmp_path, f'user,item,rating,time\n1,2,3,4\n\n{row}\n5,"6",3,4\n')
    assert pairs(log) == [("1", "2"), ("5", "6")]
    assert (log.user_ids, log.item_ids) == (["1", "5"], ["2", "6"])
    assert left_out(report) == {BAD_ROWS[row]: (4,)}
    assert f"  1 row left out, {BAD_ROWS[row]} (line 4)" in report.lines()


def test_lines_are_counted_through_quoted_line_breaks_and_broken_json(tmp_path):
    _, report, _ = read(tmp_path, 'user,item,note\n1,2,"a\nb"\n,3,c\n')
    assert left_out(report) == {"no user id": (4,)}
    _, report, _ = read(tmp_path, '{"user":1,"item":2}\n\n{"user":\n', "log.jsonl")
    assert left_out(report) == {"not a well-formed record": (3,)}


def test_a_long_file_keeps_its_order_and_its_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "SLICE_ROWS", 50_000)
    expected = [(str(row % 977), str(row)) for row in range(200_000)]
    ends = ("\n", "\r\n")
    body = "".join(f"{user},{item}{ends[int(user) % 2]}" for user, item in expected)
    log, report, _ = read(tmp_path, f"user,item\n{body},1\n")
    assert pairs(log) == expected
    assert left_out(report) == {"no user id": (200_002,)}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.csv", "", "is empty"),
        ("log.csv", "user,item\n", "no usable row"),
        ("log.csv", "user,item\n,1\n", r"no usable row.*no user id \(line 2\)"),
        ("log.csv", "a,b\n1,2\n", "--user-column"),
        ("log.csv", "ann,tea\nbob,jam\n", "--header"),
        ("log.csv", "1,2,9.99\n3,4,2.49\n", "--value-column"),
        ("log.csv", "user,item,time\n1,2,soon\n", "line 2: 'soon'.*--time-column"),
        ("log.csv.gz", gzip.compress(b"user,item\n" + b"1,2\n" * 9999)[:-9], "cannot read"),
        ("log.parquet", "user,item\n", "cannot read"),
        ("log.xlsx", "user,item\n", "workbook"),
        ("log.zip", b"PK\x03\x04", "Unpack"),
        ("log.tar.gz", gzip.compress(tarfile.TarInfo("log.csv").tobuf()), "Unpack"),
        ("log.parquet.gz", gzip.compress(b"PAR1\x15"), "Unpack"),
        ("log.xls", "user\titem\n", r"name it \.csv"),
        ("log.json", '{"user": {"0": 1}, "item": {"0": 2}}', "flat records"),
        ("log.txt", "# user item\n1 2\n4 5\n", "too few fields.*--header"),
        ("log.csv", "user,item\n1,2\n\ufeffItem, User\n3,4\n", "line 3.*second header"),
        ("log.csv", "user,item,qty,$ (net)\n1,2,3,4\nuser,item,$ (net),qty\n", "second header"),
        ("log.csv", "user,item,qty\n1,2,3\nuser,item,price\n1,2,3\n", "'price'.*second header"),
        ("log.csv", 'user,item\n1,2\n3,"4\n5,6\n7,8"\n', "line 3.*in item.*stray quote"),
        ("log.csv", 'user,item,event\n1,2,"buy\n3,4,buy"\n', "line 2.*in event.*stray quote"),
        ("log.csv", "user,item,rating\n1,2,3\n" + "1,2,3,5\n" * 6, "most rows.*too many fields"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_training_reports_a_bad_row_and_refuses_a_file_of_them(tmp_path, arcrec):
    rows = "".join(f"{user},{item}\n" for user in range(4) for item in range(3))
    command = ["train", "--algorithm", "popular", "--index", "exact"]
    refused = arcrec(*command, save(tmp_path, "user,item\n,1\n"), code=2)
    assert "has no usable row" in refused.err
    trained = arcrec(*command, save(tmp_path, f"user,item\n{rows}9\n"))
    assert "1 row left out, too few fields (line 14)" in trained.err


def test_ids_may_be_the_names_of_columns_and_titles_may_have_line_breaks(tmp_path):
    log, report, _ = read(tmp_path, 'user,item,title\nitem,1,"a\nb"\nUSER,ITEM,Title\n2,user,c\n')
    assert pairs(log) == [("item", "1"), ("2", "user")]
    assert left_out(report) == {"the header again": (4,)}


@pytest.mark.parametrize("content", ["0,1,2\nu7,8,3\nu9,8,4\n", ",0,1,2\n0,u7,8,3\n1,u9,8,4\n"])
def test_the_column_numbers_of_pandas_are_no_event(tmp_path, content):
    log, report, _ = read(tmp_path, content)
    assert (pairs(log), log.values.tolist()) == ([("u7", "8"), ("u9", "8")], [3, 4])
    assert left_out(report) == {"above the table": (1,)}
    assert "only numbers the columns" in report.sources[0].notes[0]


def test_column_numbers_that_may_be_an_event_are_kept_and_pointed_out(tmp_path):
    log, report, _ = read(tmp_path, "0,1\n0,2\n")
    assert pairs(log) == [("0", "1"), ("0", "2")]
    assert "line 1 counts as data" in report.sources[0].notes[0]
    assert len(read(tmp_path, "0,1\nu,2\n", header="no")[0]) == 2


def test_a_misspelt_title_column_is_refused(tmp_path, arcrec):
    log = save(tmp_path, "user,item,label\n1,2,Mug\n")
    assert "'labl'" in arcrec("train", log, "--title-column", "labl", code=2).err


def test_a_misspelt_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="--value-column: there is no column 'ratng'"):
        read(tmp_path, "user,item,rating\n1,2,3\n", value_column="ratng")


def test_a_price_or_a_parcels_weight_is_not_the_value(tmp_path):
    assert read(tmp_path, "user,item,price,amount,weight,total\n1,2,3,4,5,6\n")[0].values is None


def test_the_report_spells_out_control_characters(tmp_path):
    _, report, _ = read(tmp_path, "user,item,\x1b[31mred\n1,2,3\n")
    assert r"  not used: \x1b[31mred" in report.lines()
