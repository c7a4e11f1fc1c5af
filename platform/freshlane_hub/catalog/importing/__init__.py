"""A spreadsheet of codes and names, into the catalogue: cells, rows, a plan, then the change."""
