"""Timings beside the peers: ``python -m benchmarks [NAME...]``.

Each module that ``__main__`` names has a function ``rows()`` that yields `harness.Row`s. Its
docstring gives the method, and stands above its table in docs/speed.md.
"""
