"""Triangle meshes: geodesics, segmentation, remeshing and Poisson solves."""
