from pathlib import Path

import pytest

from facetex.batch.grid import read_grid
from facetex.batch.notebooks import read_notebook
from facetex.errors import InputError

EXAMPLES = sorted((Path(__file__).parents[2] / "data").glob("*.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        "subject: [010, no]\nfactor: [4, 1e1]\nanything: '7'",
        "\ufeffsubject:\r\n\t- 010\r\n\t- no\r\nfactor: [4, 10]  # px\r\nanything: ['7']\r\n",
        '{"subject": ["010", "no"],\n\t"factor": [4, "10"], "anything": "7"}',
        "- {subject: 010, factor: [4, 10], anything: '7'}\n"
        "- {subject: no, factor: [4, 10], anything: '7'}",
    ],
)
def test_every_spelling_gives_the_same_runs(tmp_path, make_notebook, text):
    (tmp_path / "grid").write_bytes(text.encode())
    assert list(map(read_notebook(make_notebook()).values, read_grid(tmp_path / "grid"))) == [
        {"subject": subject, "factor": factor, "anything": "7"}
        for subject in ("010", "no")
        for factor in (4, 10)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a grid is YAML or JSON"),
        ("a,b\n1,2", "a grid is YAML or JSON"),
        ("a: 1\nb: [2}", "line 2 is not valid"),
        ("a: 1\na: 2", "line 2: a is given twice"),
        ("a: []", "a has no values"),
        ("a:\nb: 1", "line 1 needs a value"),
        ("".join(f"{name}: {list(range(100))}\n" for name in "abcde"), "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_grid_is_named_with_the_cause(tmp_path, text, message):
    (tmp_path / "grid").write_text(text)
    with pytest.raises(InputError, match=f"grid: .*{message}"):
        read_grid(tmp_path / "grid")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_example_grids_fit_the_super_resolution_notebook(path):
    runs = list(map(read_notebook("06").values, read_grid(path)))
    assert len(runs) > 1 and all(isinstance(run["factor"], int) for run in runs)
