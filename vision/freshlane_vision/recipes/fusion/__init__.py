"""The encoder, histograms and the item's name, fused. `light` is this with a small encoder."""
