"""Items, their codes, and each store's assortment."""
