"""Triangle meshes: geodesics, segmentation, remeshing and Poisson solves. Knows nothing of faces."""
