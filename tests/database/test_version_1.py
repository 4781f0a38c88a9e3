"""A file of format 1 must always open. It is never rewritten: a new format gets a new file.

It holds six studio subjects, built from rendered photos onto a studio head of 2,000 vertices.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import facetex as ft
from facetex.evaluation.baselines import bicubic
from facetex.evaluation.metrics import rms
from facetex.head.tables import landmark_table
from facetex.io.images import write_image
from facetex.io.landmarks import write_landmarks

PATH = Path(__file__).with_name("version-1.facetex")


@pytest.fixture(scope="module")
def stored():
    return ft.load_database(PATH)


def test_it_means_what_it_meant(stored):
    assert stored.subjects == ["001", "003", "004", "005", "006", "007"] and len(stored) == 12
    assert stored.model.fingerprint == "58508c4958e1ffc5"
    fit = stored.fits("001")["yaw30.png"]
    eyes = [[132.655, 121.621], [190.005, 122.614]]
    np.testing.assert_allclose(fit.points[stored.model.eyes, :2], eyes, atol=0.01)
    residual = fit.vertices - stored.model.shape(fit.identity, fit.expression)
    assert np.abs(residual).sum() == pytest.approx(160.4, abs=0.1)
    mesh, texture = stored.model.mesh, stored.examples.texture(0)
    assert np.abs(mesh.to_samples(texture[: len(mesh.vertices)]) - texture).mean() < 0.015


def test_numpy_alone_reads_it_as_documented(stored):
    with np.load(PATH) as file:
        header, textures = json.loads(file["header.json"]), file["textures"]
    assert (header["kind"], header["version"]) == ("database", 1)
    column = [entry["subject"] for entry in header["metadata"]["entries"]].index("004")
    texture = stored.examples.texture(stored.label("004"))
    np.testing.assert_allclose(textures[..., column] / 255, texture, atol=1e-6)


def test_it_rebuilds_a_face(stored):
    truth = ft.portrait(stored, "003")
    tiny = ft.degrade(truth.image, 16)
    face = ft.super_resolve(tiny, stored.without("003"), scale=16, fit=truth.fit.scaled(1 / 16))
    errors = [rms(image, truth.image, truth.mask) for image in (face.image, bicubic(tiny, 16))]
    assert errors[0] < 0.8 * errors[1]


def test_it_takes_more_subjects(stored, tmp_path):
    portrait = ft.portrait(stored, "003", width=140)
    write_image(tmp_path / "photos" / "new.png", portrait.image)
    points = landmark_table(stored.model, 68).points @ portrait.fit.points
    write_landmarks(tmp_path / "photos" / "new.pts", points[:, :2])
    larger = ft.build_database(tmp_path / "photos", shutil.copy(PATH, tmp_path), add=True)
    assert larger.subjects == [*stored.subjects, "new"]
    np.testing.assert_array_equal(larger.examples.stored[..., :6], stored.examples.stored)
