"""Imports a spreadsheet of codes and names.

`sheets` reads the file's rows, `entries` groups them into items, and `changes` applies those.
"""
