"""Building an index for a model, and tuning it to a recall."""
