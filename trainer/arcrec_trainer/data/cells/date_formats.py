"""The `strptime` format that an example of a date is written in."""

import re
from datetime import date

ORDERS = ("dmy", "mdy", "ymd")
SHORT_DATE = r"\b(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})\b"  # needs an order

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_WORDS = {
    word[:length]: code
    for words, codes in ((_MONTHS, ("%B", "%b")), (_DAYS, ("%A", "%a")))
    for word in words.split()
    for length, code in zip((None, 3), codes, strict=True)
} | {"sept": "%bt"}
_ZONE = re.compile(r"\b(?:[A-Z]{2,4}T|UTC|MSK)\b")
_PLACE = re.compile(r"\b[A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+)+")  # such as Europe/Berlin
_ZONES_BY_HOURS = {
    -8: "PST",
    -7: "PDT MST",
    -6: "MDT CST",
    -5: "CDT EST",
    -4: "EDT",
    0: "UTC GMT WET",
    1: "BST WEST CET",
    2: "CEST EET",
    3: "EEST MSK",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
}
_OFFSETS = {zone: 3600 * at for at, zones in _ZONES_BY_HOURS.items() for zone in zones.split()}
_CLOCK = re.compile(
    r"(?<!\d)\d{1,2}:\d\d(?P<seconds>:\d\d(?P<fraction>[.,]\d+)?)?"
    r"(?P<half>\s?[ap]m\b)?(?:(?P<gap>\s?(?:GMT|UTC)?)[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)


def format_of(example: str, order: str) -> str | None:
    """None unless `example` has a day, a month and a year."""
    if "%" in example or not example.isprintable():
        return None
    text = re.sub(r"[A-Za-z]+", lambda word: _WORDS.get(word[0].lower(), word[0]), example)
    text = _PLACE.sub("%Z", text)
    text = _CLOCK.sub(_clock_format, text, count=1)
    numbers = re.findall(r"\d+", text)
    year_first = bool(numbers) and len(numbers[0]) == 4
    if "%b" in text.lower():
        order = "yd" if year_first else "dy"
    elif year_first:
        order = "ymd"
    if len(numbers) != len(order):
        return None
    fields = iter(order)

    def code(number: re.Match[str]) -> str:
        field = next(fields)
        return "%Y" if field == "y" and len(number[0]) == 4 else f"%{field}"

    return re.sub(r"\d+", code, text)


def zone_offset(date_format: str) -> int | None:
    """The seconds east of UTC of a zone that the format has as a word; None if it is unknown."""
    zone = _ZONE.search(date_format)
    return 0 if zone is None or "%z" in date_format else _OFFSETS.get(zone[0])


def possible_orders(text: str) -> list[str]:
    """Those in which `text`, a `SHORT_DATE`, is a day of the calendar."""
    return [order for order in ORDERS if _is_date(text, order)]


def _is_date(text: str, order: str) -> bool:
    fields = dict(zip(order, map(int, re.findall(r"\d+", text)), strict=True))
    try:
        date(2000 + fields["y"] % 100, fields["m"], fields["d"])
    except ValueError:
        return False
    return True


def _clock_format(clock: re.Match[str]) -> str:
    parts = ["%I:%M" if clock["half"] else "%H:%M"]
    if clock["seconds"]:
        parts.append(":%S")
    if fraction := clock["fraction"]:
        parts.append(fraction[0] + ("%n" if len(fraction) > 7 else "%f"))
    if half := clock["half"]:
        parts.append(half[:-2] + "%p")
    if clock["gap"] is not None:
        parts.append(clock["gap"] + "%z")
    return "".join(parts)
