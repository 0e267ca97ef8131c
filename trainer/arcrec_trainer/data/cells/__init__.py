"""What the cells of a staged column mean: one module for each kind of column."""
