"""The papers' experiments, and their models and trees beside other implementations."""
