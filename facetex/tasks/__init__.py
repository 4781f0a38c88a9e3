"""The four tasks, each a list of stages, and the `Face` that they return."""
