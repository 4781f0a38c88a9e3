"""The data sets: downloads, the ICT head, the London Set and the studio."""
