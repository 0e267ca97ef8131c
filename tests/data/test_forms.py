"""One log, saved in many forms."""

import gzip
import io
import json
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from arcrec.errors import InputError
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import read_log
from tests.data.files import left_out, pairs, read, save

HEADER = ["user_id", "item_id", "rating", "timestamp"]
ROWS = [
    ["007", "a/b", 4.5, 1700000000],
    ["7", "é", 3, 1700000001],
    ["NA", "123456789012345678", 1, 1700000002],
    ["7", "123456789012345679", 2, 1700000003],
]


def text(separator=",", rows=(HEADER, *ROWS), end="\n", cell="{}"):
    return "".join(separator.join(map(cell.format, row)) + end for row in rows)


def workbook(**sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="x/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(
            "_rels/.rels",
            '<Relationships><Relationship Id="a" Target="xl/workbook.xml" Type="http://schemas.'
            'openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
        )
        archive.writestr("xl/workbook.xml", f"<workbook><sheets>{listed}</sheets></workbook>")
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            sheet = f"<worksheet><sheetData>{body}</sheetData></worksheet>"
            archive.writestr(f"xl/worksheets/{name}.xml", sheet)
    return content.getvalue()


def assert_whole(log):
    assert pairs(log) == [(row[0], row[1]) for row in ROWS]
    assert log.user_ids == ["7", "NA", "007"]
    assert log.values.tolist() == [row[2] for row in ROWS]
    assert log.times.tolist() == [row[3] for row in ROWS]


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FORMS = {
    "plain.csv": text(),
    "tabs.tsv": text("\t"),
    "bars.txt": text("|"),
    "spaces.txt": text("  "),
    "padded.csv": text(", "),
    "colons.dat": text("::", ROWS),
    "no-header.csv": text(rows=ROWS),
    "decimal-comma.csv": text(";").replace("4.5", "4,5"),
    "windows.CSV": "\ufeff" + text(end="\r\n", cell='"{}"'),
    "old-mac.csv": text(end="\r"),
    "titled.csv": "Sales report,,,\n\n" + text(end="\n\n") + ",,,\n",
    "trailing.csv": text(end=",\n"),
    "names.csv": text(rows=[["Customer ID", "SKU", "Stars", "createdAt"], *ROWS]),
    "reversed.csv": text(rows=[row[::-1] for row in [HEADER, *ROWS]]),
    "packed.csv.gz": gzip.compress(text().encode()),
    "lines.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "array.json": json.dumps(OBJECTS, indent=2),
    "marked-lines.log": "\ufeff" + "\n".join(map(json.dumps, OBJECTS)),
    "array.txt": json.dumps(OBJECTS),
    "joined.csv": "\ufeff"
    + text(", ", [HEADER, *ROWS[:2]])
    + "\ufeff"
    + text(", ", [HEADER, *ROWS[2:]]),
    "joined-without-header.csv": text(rows=ROWS[:2]) + "\ufeff" + text(rows=ROWS[2:]),
    "book.xlsx": workbook(sales=[["Report"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_log(tmp_path, name):
    assert_whole(read(tmp_path, FORMS[name], name)[0])


def test_frames_and_parquet_give_the_same_log(tmp_path):
    frame = pd.DataFrame(OBJECTS)
    frame.to_parquet(tmp_path / "log.parquet")
    polars = pl.DataFrame(OBJECTS).with_columns(pl.col("user_id").cast(pl.Categorical))
    others = [frame.set_index("user_id"), pd.DataFrame(ROWS), tmp_path / "log.parquet", tmp_path]
    for source in [frame, polars, *others]:
        assert_whole(read_log([source])[0])


def test_a_partitioned_folder_keeps_the_column_that_its_names_hold(tmp_path):
    frame = pd.DataFrame({"user": ["007", "7"], "item": ["a", "b"], "event": ["buy", "view"]})
    frame.to_parquet(tmp_path / "log", partition_cols=["event", "user"])
    (tmp_path / "log/_temporary").mkdir()
    frame.to_parquet(tmp_path / "log/_temporary/draft.parquet")
    log = read_log([tmp_path / "log"])[0]
    assert (pairs(log), log.type_names) == ([("007", "a"), ("7", "b")], ("buy", "view"))


def test_a_folder_above_the_named_one_is_no_partition(tmp_path):
    frame = pd.DataFrame({"user": ["u", "v"], "item": "a", "date": [2e9, 3e9], "shard": [1, 2]})
    frame.to_parquet(tmp_path / "date=2025-05-05/log", partition_cols=["shard"])
    assert read_log([tmp_path / "date=2025-05-05/log"])[0].times.tolist() == [2e9, 3e9]


def test_text_is_not_taken_for_a_tar(tmp_path):
    content = "user,item\n" + "u" * 245 + ",mustard\n"
    assert content.index("ustar") == 257
    assert pairs(read(tmp_path, content)[0]) == [("u" * 245, "mustard")]


def test_ids_that_are_bytes_but_no_text_are_escaped(tmp_path):
    pd.DataFrame({"user": [b"\xff\x01"], "item": [b"\0a"]}).to_parquet(tmp_path / "log.parquet")
    assert pairs(read_log([tmp_path / "log.parquet"])[0]) == [(r"\xFF\x01", r"\x00a")]


def test_ids_stored_as_decimals_or_bytes(tmp_path):
    frame = pd.DataFrame({"user": [Decimal("120.00")], "item": ["é".encode()]})
    frame.to_parquet(tmp_path / "log.parquet")
    assert pairs(read_log([tmp_path / "log.parquet"])[0]) == [("120", "é")]


def test_a_list_is_no_id(tmp_path):
    frame = pd.DataFrame({"user": [1], "item": [[2, 3]]})
    frame.to_parquet(tmp_path / "log.parquet")
    lines = save(tmp_path, frame.to_json(orient="records", lines=True), "log.jsonl")
    for source in (frame, lines, tmp_path / "log.parquet"):
        with pytest.raises(InputError, match=r"item holds lists or objects.*--item-column"):
            read_log([source])


def test_gzip_does_not_hide_that_a_file_holds_ratings(tmp_path):
    assert read(tmp_path, gzip.compress(b"1\t2\t3\n"), "u.data.gz")[0].value_kind == "rating"


def test_a_gap_in_a_frame_leaves_its_ids_whole():
    frame = pd.DataFrame({"user": [17850, None, 2.0**60], "item": [7, "007", "007"]})
    log, report, _ = read_log([frame])
    assert pairs(log) == [("17850", "7")]
    assert list(left_out(report).values()) == [(2,), (3,)]


def test_a_matrix_has_its_row_and_column_numbers_as_ids():
    log = read_log([scipy.sparse.csc_array(np.array([[0, 2], [0, 0], [3, 0]]))])[0]
    assert pairs(log) == [("0", "1"), ("2", "0")]
    assert log.values.tolist() == [2, 3]


@pytest.mark.parametrize("name", ["a*.csv", "a[b].csv", "a?.csv", "it's.csv", "c0=9/a.csv"])
def test_a_file_name_is_no_pattern_and_no_sql(tmp_path, name):
    save(tmp_path, "user,item\nwrong,file\n", "ab.csv")
    assert_whole(read(tmp_path, text(), name)[0])


def test_a_column_name_is_no_sql(tmp_path):
    name = 'x\'); DROP TABLE "y"; --/~'
    frame = pd.DataFrame({name: ["a"], "item": ["b"]})
    lines = save(tmp_path, frame.to_json(orient="records", lines=True), "log.jsonl")
    for source in (frame, lines, save(tmp_path, frame.to_csv(index=False))):
        assert pairs(read_log([source], ReadOptions(user_column=name))[0]) == [("a", "b")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_takes_an_option(tmp_path, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, text().encode(encoding))
    assert_whole(read(tmp_path, text().encode(encoding), encoding=encoding)[0])


def test_a_late_json_line_in_another_encoding_takes_the_option_too(tmp_path):
    content = ('{"user": 1, "item": 2}\n' * 999 + '{"user": 1, "item": "é"}').encode("cp1252")
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, content, "log.jsonl")
    assert read(tmp_path, content, "log.jsonl", encoding="cp1252")[0].item_ids == ["2", "é"]


def test_several_sheets_take_an_option(tmp_path):
    content = workbook(notes=[["Hello"]], sales=[HEADER, *ROWS])
    with pytest.raises(InputError, match="--sheet"):
        read(tmp_path, content, "book.xlsx")
    assert_whole(read(tmp_path, content, "book.xlsx", sheet="sales")[0])


def test_only_text_in_a_workbook_leaves_the_decimal_mark_open(tmp_path):
    number, words = (workbook(a=[HEADER[:3], [1, 2, cell]]) for cell in (1.125, "1.125"))
    assert read(tmp_path, number, "book.xlsx")[0].values == [1.125]
    with pytest.raises(InputError, match="--decimal"):
        read(tmp_path, words, "book.xlsx")
    assert read(tmp_path, words, "book.xlsx", decimal="comma")[0].values == [1125]


def test_sources_with_differing_columns_combine(tmp_path):
    shop = save(tmp_path, "buyer_ref;sku;qty;price\nb;x;2;9,99\n", "shop.csv")
    web = save(tmp_path, "user,item,event\na,x,View\nb,x,view\n", "web.csv")
    log, report, _ = read_log([shop, web], ReadOptions(user_column="buyer_ref"))
    assert pairs(log) == [("b", "x"), ("a", "x"), ("b", "x")]
    np.testing.assert_array_equal(log.values, [2, np.nan, np.nan])
    assert [log.type_names[code] for code in log.types] == ["", "view", "view"]
    assert ([source.rows for source in report.sources], report.repeats) == ([1, 2], 1)


def test_the_netflix_prize_files(tmp_path):
    first, second = "1:\n6,3,2005-09-06\n7,5,2005-05-13\n", "20:\r\n6,4,1970-01-02"
    save(tmp_path, first, "training_set/mv_0000001.txt")
    save(tmp_path, second, "training_set/mv_0000020.txt")
    combined = save(tmp_path, first + second + "\nbad\n", "combined_data_1.txt")
    for source in (tmp_path / "training_set", combined):
        log, report, _ = read_log([source])
        assert pairs(log) == [("6", "1"), ("7", "1"), ("6", "20")]
        assert (log.values.tolist(), log.times[2], log.value_kind) == ([3, 5, 4], 86400, "rating")
    assert left_out(report) == {"too few fields": (6,)}
