"""`arcrec evaluate`: every model through every index, measured on held-out data."""
