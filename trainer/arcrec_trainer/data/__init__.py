"""Files and frames become logs and catalogues, and tables become files.

`reading`, `catalogue` and `triples` take a source through the same steps: `formats` opens it as a
table, `columns` gives its columns the roles of a `schema`, `staging` reads those into DuckDB, and
`cells` turns them into arrays. A row that any step rejects goes into the `report`.
"""
