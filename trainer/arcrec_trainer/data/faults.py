"""Why a row is left out."""

from enum import IntEnum

MAX_ID_LENGTH = 256


class Fault(IntEnum):
    """A row with several faults is reported under the first. 0 stands for none."""

    MALFORMED = 1
    TOO_MANY_FIELDS = 2
    TOO_FEW_FIELDS = 3
    HEADER = 4
    TOTALS = 5
    NO_USER = 6
    NO_ITEM = 7
    LONG_ID = 8
    NUL_IN_ID = 9
    ROUNDED_ID = 10
    VALUE = 11
    TIME = 12
    TYPE = 13
    REPEATED_ITEM = 14
    SAME_ITEMS = 15
    ZONE = 16


REASONS = {
    Fault.MALFORMED: "not a well-formed record",
    Fault.TOO_MANY_FIELDS: "too many fields",
    Fault.TOO_FEW_FIELDS: "too few fields",
    Fault.HEADER: "the header again",
    Fault.TOTALS: "a row of totals",
    Fault.NO_USER: "no user id",
    Fault.NO_ITEM: "no item id",
    Fault.LONG_ID: f"an id of more than {MAX_ID_LENGTH} characters",
    Fault.NUL_IN_ID: "a NUL character in an id",
    Fault.ROUNDED_ID: "an id rounded to a number such as 1.23E+17",
    Fault.VALUE: "the value is not a finite number",
    Fault.TIME: "the time is not a date or an epoch time",
    Fault.ZONE: "the time has an unknown or ambiguous zone, in place of an offset such as +05:30",
    Fault.TYPE: "more event types than a log can hold",
    Fault.REPEATED_ITEM: "the item is in an earlier row",
    Fault.SAME_ITEMS: "the two items are the same",
}
