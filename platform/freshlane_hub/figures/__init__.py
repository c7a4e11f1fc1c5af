"""Daily counts, and the rates and warnings that managers read from them."""
