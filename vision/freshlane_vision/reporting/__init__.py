"""Presents results as tables, charts, HTML pages and spreadsheets."""
