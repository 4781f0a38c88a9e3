"""The front door: each task reads its inputs, runs the solver and returns a result."""
