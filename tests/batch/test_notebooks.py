import pytest

from facetex.batch.notebooks import Typed, find_notebook, read_notebook
from facetex.errors import InputError


@pytest.mark.parametrize("reference", ["6", "06", "super-resolution", "06_super_resolution.ipynb"])
def test_a_shipped_notebook_is_found_by_number_or_name(ship, reference):
    assert find_notebook(reference) == ship


def test_an_unknown_notebook_lists_the_known(ship):
    with pytest.raises(InputError, match=r"7: no such notebook.*06_super_resolution"):
        find_notebook("7")


@pytest.mark.parametrize("text", ["", "{}", "[1]", '{"nbformat": 4}', '{"nbformat": 9}'])
def test_a_damaged_notebook_is_named(tmp_path, text):
    (tmp_path / "a.ipynb").write_text(text)
    with pytest.raises(InputError, match=r"a\.ipynb: not a Jupyter notebook"):
        read_notebook(tmp_path / "a.ipynb")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("subject", "025", "025"),
        ("subject", "102", "102"),
        ("subject", "None", None),
        ("label", "True", "True"),
        ("factor", "8", 8),
        ("factor", "1e-3", 0.001),
        ("exact", "No", False),
        ("sizes", "[4, 8]", [4, 8]),
        ("anything", "010", "010"),
        ("anything", "0.5", 0.5),
        ("anything", "true", True),
        ("anything", "nan", "nan"),
    ],
)
def test_the_parameter_decides_what_typed_text_means(make_notebook, name, typed, value):
    converted = read_notebook(make_notebook()).values({name: Typed(typed)})[name]
    assert (converted, type(converted)) == (value, type(value))


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("facter", "4", "no parameter 'facter'; it has subject, factor"),
        ("factor", "0,5", "factor must be a number"),
        ("exact", "maybe", "exact must be true or false"),
        ("sizes", "4", "sizes must be a list"),
        ("output", "x", "-o"),
    ],
)
def test_bad_parameters_are_named(make_notebook, name, typed, message):
    with pytest.raises(InputError, match=message):
        read_notebook(make_notebook()).values({name: Typed(typed)})
