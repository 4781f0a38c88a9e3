"""The API page lists every public name, and its examples run."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

import facetex as ft

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
FOR_TASKS = {"drawn", "opacity", "others", "picture", "points", "redraw", "sigma", "textured"}
"""What a task puts a `Face` together from."""


def test_the_page_lists_exactly_the_public_names():
    assert set(re.findall(r"\bft\.(\w+)", PAGE)) == set(ft.__all__)
    assert all(getattr(ft, name).__doc__ for name in ft.__all__)


def test_the_page_lists_exactly_the_members_of_a_face():
    members = {*dir(ft.Face), *(field.name for field in fields(ft.Face))} - FOR_TASKS
    listed = set(re.findall(r"`face\.(\w+)", PAGE))
    assert listed == {name for name in members if not name.startswith("_")}


def test_the_examples_run(small, request):
    request.addfinalizer(lambda: ft.ESTIMATORS.pop("my-pca", None))
    shown = ft.portrait(small, "005", width=24)
    known = {"fit": shown.fit, "scale": 2}
    names = {"ft": ft, "db": small, "tiny": shown.image, "known": known}
    names["face"] = ft.super_resolve(shown.image, small, **known)
    for code in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(code.replace("(tiny, db,", "(tiny, db, **known,"), names)
    assert names["face"].method == "my-pca"
    assert names["fit"].width == pytest.approx(shown.fit.width)
