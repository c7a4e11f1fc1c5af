"""The first stage of the pipeline: finding, decoding and cropping photos."""
