import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.mesh.poisson import edge_differences, grid_edges, solve_poisson

EDGES = grid_edges((5, 6))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_the_solution_is_the_least_squares_one(seed):
    random = np.random.default_rng(seed)
    values, differences = random.random((30, 2)), random.normal(size=(len(EDGES), 2))
    screening, stiffness = random.random(30), random.random(len(EDGES))
    roots = np.sqrt(np.r_[stiffness, screening])[:, None]
    rows = np.vstack([edge_differences(EDGES, np.eye(30)), np.eye(30)])
    expected = np.linalg.lstsq(roots * rows, roots * np.vstack([differences, values]))[0]
    solved = solve_poisson(EDGES, values, screening, differences, stiffness=stiffness)
    np.testing.assert_allclose(solved, expected, atol=1e-4)


def test_a_field_is_recovered_from_its_gradient_and_one_fixed_node():
    field, start = np.random.default_rng(0).random((30, 3)), np.zeros((30, 3))
    start[0] = field[0]
    solved = solve_poisson(
        EDGES, start, np.r_[np.inf, np.zeros(29)], edge_differences(EDGES, field)
    )
    np.testing.assert_allclose(solved, field, atol=1e-5)
