"""Imports a shop's list of codes and names.

`sheets` reads the cells, and `tables` sorts them into fields by `headings`. `lines` parses rows,
`entries` groups the lines into items, and `conflicts` finds those that contradict each other.
`identities` finds the catalogue's item for each line, and `changes` applies the rest to a `draft`.
"""
