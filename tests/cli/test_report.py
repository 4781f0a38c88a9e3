"""A real folder run, with an estimator from the user's own file."""

import csv
from pathlib import Path

import pytest

import facetex as ft
from facetex.cli import main
from facetex.evaluation.own import named_methods
from facetex.io.images import write_image
from facetex.io.landmarks import write_landmarks

ESTIMATOR = """
import logging, types
def first(views, database):
    logging.getLogger("facetex.mine").warning("only a guess")
    return types.SimpleNamespace(texture=lambda view=0: database.examples.texture(0))
"""


def test_the_report_has_each_face_and_each_failure(small, small_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("facetex.inference.estimators.ESTIMATORS", dict(ft.ESTIMATORS))
    shown = ft.portrait(small, "005", 25, width=48)
    write_image("in/=a.png", shown.image)
    write_landmarks("in/=a.pts", shown.fit.landmarks)
    Path("in/broken.jpg").write_text("junk")
    Path("mine.py").write_text(ESTIMATOR)
    line = "super-resolve in --scale 2 -o out --method mine.py:first --database"
    assert main([*line.split(), str(small_path)]) == 1

    good, bad = csv.DictReader(Path("out/report.csv").read_text("utf-8").splitlines())
    assert (good["photo"], good["warning"], good["error"]) == ("'=a.png", "only a guess", "")
    assert float(good["width_px"]) == pytest.approx(shown.fit.width, rel=0.1)
    assert float(good["yaw_degrees"]) == pytest.approx(25, abs=5)
    x, y = shown.fit.landmarks[ft.Landmark.NOSE_TIP] - (int(good["box_x"]), int(good["box_y"]))
    assert 0 < x < int(good["box_width"]) < 60 and 0 < y < int(good["box_height"]) < 80
    assert good["done"] == "enlarged to 192×224" and Path("out/=a.png").exists()
    assert bad["photo"] == "broken.jpg" and "not an image" in bad["error"] and not bad["output"]


def test_an_estimators_name_is_a_method_to_evaluate(small, real_data):
    tiny = ft.degrade(ft.portrait(small, "005").image, 8)
    enlarged = named_methods("paper")["paper"](tiny, 2, small).image
    assert (enlarged == ft.super_resolve(tiny, small, scale=2, method="paper").image).all()
