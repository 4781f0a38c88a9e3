"""The 3D morphable model: its shape, regions and landmarks, a fit and a view of it."""
