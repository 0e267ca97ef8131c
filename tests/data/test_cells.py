"""Ids, numbers and times as people write them. No doubt is settled by a guess."""

from datetime import UTC, datetime

import numpy as np
import pytest

from arcrec.errors import InputError
from tests.data.files import left_out, pairs, read


def test_ids_saved_as_floats_take_an_option(tmp_path):
    content = "user,item\n17850.0,1.0\n13047.0,1.1\n13047.0,1.2\n"
    with pytest.raises(InputError, match=r"line 2: '17850\.0'.*--float-ids"):
        read(tmp_path, content)
    assert pairs(read(tmp_path, content, float_ids="strip")[0])[0] == ("17850", "1.0")
    assert pairs(read(tmp_path, content, float_ids="keep")[0])[0] == ("17850.0", "1.0")


@pytest.mark.parametrize("cell", ["17850.00", "17850,0"])
def test_other_spellings_of_float_ids(tmp_path, cell):
    with pytest.raises(InputError, match="--float-ids"):
        read(tmp_path, f"user;item\n{cell};1\n")
    assert read(tmp_path, f"user;item\n{cell};1\n", float_ids="strip")[0].user_ids == ["17850"]


def test_the_report_points_out_a_null_id_and_a_year_taken_for_seconds(tmp_path):
    log, report, _ = read(tmp_path, "user,item,date\nNULL,1,2019\n")
    assert (log.user_ids, log.times.tolist()) == (["NULL"], [2019])
    assert report.sources[0].notes == (
        "'NULL' in user counts as an id: empty those cells if it means none",
        "date was read as epoch seconds, which gives days before 1973",
    )


def column(tmp_path, name, cells, **options):
    rows = "".join(f"1;2;{cell}\n" for cell in cells)
    return read(tmp_path, f"user;item;{name}\n{rows}", **options)[0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.250E+03", "(3)", "2.5-"], [1250, -3, -2.5]),
        (["1 234,5", "-2", "", "n/a", "1e2"], [1234.5, -2, np.nan, np.nan, 100]),
    ],
)
def test_other_cells_settle_the_decimal_mark(tmp_path, cells, values):
    np.testing.assert_array_equal(column(tmp_path, "qty", cells).values, values)


def test_an_unclear_decimal_mark_takes_an_option(tmp_path):
    with pytest.raises(InputError, match=r"line 3: '1\.250'.*--decimal"):
        column(tmp_path, "qty", ["1", "1.250"])
    assert column(tmp_path, "qty", ["1.250"], decimal="comma").values == [1250]
    assert column(tmp_path, "qty", ["1.250"], decimal="point").values == [1.25]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T15:00:00Z",
        "2024-01-31 17:00:00.000+02:00",
        "2024-01-31 17:00:00 +0200",
        "2024-01-31 03:00 PM",
        "2024/01/31 15:00",
        "31.01.2024 15:00:00",
        "1/31/2024 3:00:00 pm",
        "01/31/24 15:00",
        "31 Jan 2024 15:00",
        "January 31st, 2024 3:00 PM",
        "Wed, 31 Jan 2024 15:00:00 GMT",
        "31/Jan/2024:08:00:00 -0700",
        "Wed Jan 31 07:00:00 PST 2024",
        "31 Jan 2024 16:00 CET",
        "2024-01-31 11:00:00 EDT",
        "2024-01-31 16:00:00 BST",
        "Wed Jan 31 2024 16:00:00 GMT+0100 (CET)",
        "31 Jan 2024 16:00:00 Europe/Berlin",
        "Jan 31 2024 10:00 America/New_York",
        "1706713200",
        "1706713200000",
        "1706713200000000000",
        "20240131150000",
        "45322.625",
    ],
)
def test_spellings_of_one_moment(tmp_path, cell):
    moment = datetime(2024, 1, 31, 15, tzinfo=UTC).timestamp()
    times = column(tmp_path, "date", [cell, ""]).times
    np.testing.assert_allclose(times, [moment, np.nan], rtol=0, atol=1e-3)


def test_an_unclear_date_order_takes_an_option_or_another_row(tmp_path):
    with pytest.raises(InputError, match=r"line 2: '01/02/1970'.*--date-order"):
        column(tmp_path, "date", ["01/02/1970"])
    assert column(tmp_path, "date", ["01/02/1970"], date_order="mdy").times == [86400]
    assert column(tmp_path, "date", ["01/02/1970"] * 3000 + ["13/02/1970"]).times[0] == 31 * 86400


def test_an_unknown_zone_is_not_taken_for_utc(tmp_path):
    content = "user;item;date\n1;2;Sept 1 1970 00:00\n1;2;Sep 1 1970 00:00 IST\n"
    log, report, _ = read(tmp_path, content)
    assert log.times.tolist() == [243 * 86400]
    ((reason, lines),) = left_out(report).items()
    assert ("ambiguous zone" in reason, lines) == (True, (3,))
    with pytest.raises(InputError, match="ambiguous zone"):
        column(tmp_path, "date", ["Sep 1 1970 00:00 IST"])
