"""The `fusion` recipe: an encoder, histograms and items' names. `light` uses a smaller encoder."""
