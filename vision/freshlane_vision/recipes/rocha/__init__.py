"""Rocha, Hauagge, Wainer and Goldenstein (2010): a binary learner for each pair and descriptor."""
