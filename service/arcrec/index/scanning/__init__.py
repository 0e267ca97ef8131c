"""The compiled search: byte codes, cells, and the true scores that every index ends with."""
