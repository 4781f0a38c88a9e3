"""An exported head, read and drawn by other code, shows the same face; stored fits come back."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import facetex as ft
from facetex.cli import main
from facetex.errors import DataError, InputError
from facetex.fitting.store import load_fits
from facetex.head.tables import landmark_table
from facetex.io.archive import read_archive, write_archive
from facetex.io.images import read_photo, write_image
from facetex.io.landmarks import write_landmarks
from facetex.rendering.export import uv_texture

VERSION_1 = Path(__file__).with_name("version-1.fit")
"""Subject 001's two fits in the version 1 database. It is never rewritten."""


@pytest.fixture(scope="module")
def truth(small):
    """A frontal portrait with a greenish light, which is no cover, on the picture's left cheek."""
    portrait = ft.portrait(small, "002")
    x, y = (landmark_table(small.model, 68).points @ portrait.fit.points)[41, :2].astype(int)
    rows, columns = np.indices(portrait.mask.shape)
    portrait.image[..., 1] += 0.07 * np.exp(-((columns - x) ** 2 + (rows - y - 35) ** 2) / 20**2)
    return portrait


@pytest.fixture(scope="module")
def face(small, truth):
    return ft.reconstruct(truth.image, small.without("002"), fit=truth.fit)


def loaded(path):
    """Vertices in centimetres, normals and colours, by trimesh's readers and texture look-up."""
    mesh = trimesh.load(path, force="mesh", process=False)
    visual = mesh.visual.to_color() if mesh.visual.kind == "texture" else mesh.visual
    return 100 * mesh.vertices, mesh.vertex_normals, visual.vertex_colors[:, :3] / 255


@pytest.mark.parametrize("suffix", ["glb", "obj", "ply"])
def test_each_format_shows_the_photo_when_seen_from_its_camera(face, truth, tmp_path, suffix):
    face.save(tmp_path / f"é 脸.{suffix}")
    vertices, normals, colours = loaded(tmp_path / f"é 脸.{suffix}")
    front = (normals[:, 2] > 0.6) & (vertices[:, 2] > np.median(vertices[:, 2]))
    x, y = np.rint(truth.fit.camera.project(vertices[front])[:, :2]).astype(int).T
    assert np.abs(colours[front] - truth.image[y, x]).mean() < 0.015
    green = colours[front] @ (-0.5, 1, -0.5)
    assert (vertices[front][np.argsort(green)[-30:], 0] < 0).all()


def test_the_texture_has_no_gutter_and_no_seam(face, tmp_path):
    face.save_texture(tmp_path / "texture.png", 256)
    image, model = np.asarray(Image.open(tmp_path / "texture.png")) / 255, face.database.model
    assert image.shape == (256, 256, 3)
    assert image.sum(axis=2).min() > 0.8 * face.texture.sum(axis=1).min() > 0
    assert model.uv.shape == (len(face.vertices), 2)
    rim = model.mesh.boundary_loops()[0]
    outward = model.uv[rim] - model.uv.mean(axis=0)
    beyond = model.uv[rim] + 0.01 * outward / np.linalg.norm(outward, axis=1, keepdims=True)
    x, y = (beyond * (256, -256) + (0, 256)).clip(0, 255).astype(int).T
    assert np.abs(image[y, x] - face.texture[rim]).mean() < 0.01


def test_detail_finer_than_the_mesh_reaches_the_texture(small):
    truth, others = ft.portrait(small, "002", width=480), small.without("002")
    stripes = np.float32(0.04) * (np.arange(len(truth.image)) % 4 < 2)[:, None, None]
    plain, striped = (
        uv_texture(ft.reconstruct(image, others, fit=truth.fit).head, 1024)
        for image in (truth.image, truth.image + stripes)
    )
    face_uv = small.model.uv[small.model.face & (small.model.normals[:, 2] > 0.8)]
    x, y = (face_uv * (1024, -1024) + (0, 1024)).astype(int).T
    assert (striped - plain)[y + 1, x, 1].std() > 0.013


@pytest.mark.parametrize("size", [0, 10**6, 100.5, "big"])
def test_a_bad_texture_size_is_refused(face, tmp_path, size):
    with pytest.raises(InputError, match="size must be"):
        face.save_texture(tmp_path / "texture.png", size)
    assert not list(tmp_path.iterdir())


def test_the_command_makes_a_head_and_its_fits_make_the_same_one(
    small, small_path, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    photos, points = [], []
    for view, width in (("front", 24), ("left", 96), ("right", 12)):
        portrait = ft.portrait(small, "002", view, width=width)
        write_image(f"{view}.png", portrait.image)
        marks = landmark_table(small.model, 478).points @ portrait.fit.points
        write_landmarks(f"{view}.csv", marks[:, :2] + 0.5)
        photos, points = [*photos, f"{view}.png"], [*points, "--landmarks", f"{view}.csv"]
    command = ["reconstruct", *photos, "--database", str(small_path), "--exclude", "002"]
    assert main([*command, *points, "-o", "head.ply"]) == 0
    assert main([*command, *points, "-o", "head.fit"]) == 0
    assert main([*command, "--fit", "head.fit", "-o", "again.ply"]) == 0
    (vertices, _, colours), again = loaded("head.ply"), loaded("again.ply")
    np.testing.assert_allclose(again[0], vertices, atol=1e-3)
    np.testing.assert_allclose(again[2], colours, atol=2 / 255)
    face, truth = small.model.mesh.to_samples(small.model.face), small.label("002")
    assert np.abs(colours - small.examples.texture(truth))[face].mean() < 0.025


def test_a_version_1_fit_file_means_what_it_meant():
    model = ft.load_database(Path(__file__).parents[1] / "database" / "version-1.facetex").model
    sizes = read_archive(VERSION_1, "fit", 1)[0]["sizes"]
    front, turned = load_fits(VERSION_1, model, [read_photo(np.zeros(s[::-1])) for s in sizes])
    eyes = [[132.655, 121.621], [190.005, 122.614]]
    np.testing.assert_allclose(turned.points[model.eyes, :2], eyes, atol=0.01)
    assert abs(front.camera.angles[0]) < 3 and (
        front.landmark_sigma_cm,
        turned.landmark_sigma_cm,
    ) == (0, 0.25)


def test_fits_for_another_head_photo_or_format_are_refused(small, face, tmp_path):
    face.save(path := tmp_path / "a.fit")
    with pytest.raises(DataError, match="another head model"):
        load_fits(VERSION_1, small.model)
    with pytest.raises(InputError, match="384×448 pixels, not 9×8"):
        load_fits(path, small.model, [read_photo(np.zeros((8, 9, 3)))])
    with pytest.raises(InputError, match="another photo"):
        load_fits(path, small.model, [read_photo(face.photos[0].samples[:, ::-1])])
    write_image(tmp_path / "same.png", face.photos[0].pixels)
    assert load_fits(path, small.model, [read_photo(tmp_path / "same.png")])
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(DataError, match="damaged"):
        load_fits(path, small.model)
    write_archive(path, "fit", 2, {}, {})
    with pytest.raises(DataError, match="newer format"):
        load_fits(path, small.model)
