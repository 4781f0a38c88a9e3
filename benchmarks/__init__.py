"""Timings beside the peers: ``python -m benchmarks [NAME...]``.

Each module that ``__main__`` names has a function ``rows`` that yields `harness.Row`s, and may ask
for the ``earlier`` release. Its docstring gives the method, and stands above its table in
docs/speed.md.
"""
