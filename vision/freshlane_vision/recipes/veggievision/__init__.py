"""VeggieVision (Bolle, Connell, Haas, Mohan and Taubin, 1996): histograms, nearest neighbour."""
