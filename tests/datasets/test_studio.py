import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from facetex.datasets.studio import LAMPS, LIGHTINGS, SUBJECTS, studio_subject
from facetex.datasets.studio.head import landmark_vertices
from facetex.datasets.studio.noise import noise
from facetex.datasets.studio.sculpt import sculpt
from facetex.errors import InputError
from facetex.fitting.landmarks import fit_landmarks
from facetex.head.model import HeadModel
from facetex.imaging.camera import Camera
from facetex.imaging.raster import rasterise
from facetex.mesh.mesh import area_vectors
from facetex.networks.detector import detector
from facetex.networks.landmarker import landmarker


@pytest.fixture(scope="module")
def model(small):
    return small.model


@pytest.fixture(scope="module")
def people(model):
    return [studio_subject(model, name) for name in SUBJECTS]


def around(model, x, y, radius):
    points = model.mesh.finer.vertices
    return (np.hypot(points[:, 0] - x, points[:, 1] - y) < radius) & (points[:, 2] > 5)


def test_the_sculpture_is_one_symmetric_disc_that_faces_outward():
    mesh = sculpt().mesh
    assert len(mesh.vertices) - len(mesh.edges) + len(mesh.triangles) == 1
    assert len(mesh.boundary_loops()) == 1
    assert set(map(tuple, mesh.vertices.tolist())) == {
        (-x, y, z) for x, y, z in mesh.vertices.tolist()
    }
    areas = area_vectors(mesh.vertices, mesh.triangles)
    assert np.linalg.norm(areas, axis=1).min() > 1e-5
    assert areas[:, 2].sum() > 300


def test_the_landmarks_have_human_proportions_in_ibug_order(model):
    head = sculpt()
    points = head.mesh.vertices[landmark_vertices(head)]
    assert len(np.unique(points, axis=0)) == 68
    assert (np.diff(points[:17, 0]) > 0).all()
    assert (np.diff(points[[27, 28, 29, 30, 33, 51, 62, 66, 57, 8], 1]) < 0).all()
    assert np.allclose(points[[43, 44, 46, 47]].mean(axis=0), (3.2, 3.5, 9.5), atol=0.3)
    assert np.allclose(points[30], (0, 0.3, 13.1), atol=0.3)
    assert model.width == pytest.approx(14.7, abs=0.3)


def test_the_masks_lie_where_they_should(model):
    x, y, z = model.mesh.vertices.T
    assert model.mouth.any()
    assert (np.abs(y[model.mouth] + 3.37) < 0.2).all()
    assert (np.abs(x[model.mouth]) < 2.6).all()
    assert model.face[(z > 9) & (np.abs(y) < 7)].all()
    assert not model.face[(z < 2.5) | (y > 10) | (y < -9)].any()


@pytest.mark.parametrize(
    ("name", "pair", "change"),
    [("jawOpen", (62, 66), 2.5), ("eyeBlink_L", (43, 47), -0.75), ("eyeBlink_R", (43, 47), 0)],
)
def test_expressions_open_and_close_what_they_name(model, name, pair, change):
    mode = model.modes[:, 1, model.identity_count + model.expression_names.index(name)]
    upper, lower = mode[landmark_vertices(sculpt())[list(pair)]]
    assert upper - lower == pytest.approx(change, rel=0.25, abs=1e-3)


def test_no_subject_folds_the_face(model, people):
    triangles = model.mesh.triangles[(model.face & ~model.mouth)[model.mesh.triangles].all(axis=1)]
    mean = area_vectors(model.mesh.vertices, triangles)
    for person in people:
        assert ((area_vectors(model.shape(person.identity), triangles) * mean).sum(1) > 0).all()


def test_the_subjects_differ_and_span_the_skin_tones(model, people):
    cheeks = np.sort([person.texture()[around(model, 3.8, 0, 0.8)].mean() for person in people])
    assert cheeks[0] < 0.33 and cheeks[-1] > 0.72
    assert np.diff(cheeks).max() < 0.07
    assert pdist([person.identity for person in people]).min() > 4
    assert np.std([person.identity for person in people]) == pytest.approx(1, abs=0.1)
    assert 2 <= sum(person.facial_hair for person in people) <= 8


def test_hair_covers_the_scalp_but_not_the_face_or_ears(model, people):
    x, y, z = model.mesh.vertices.T
    for person in people:
        assert not person.skin[y > 13].any()
        assert person.skin[((z > 8) & (y < 6.5)) | ((np.abs(x) > 8.3) & (y < 3))].all()


def test_a_subject_depends_only_on_its_number_and_seed(model, people):
    stored = HeadModel.unpack(*model.pack())
    assert np.array_equal(studio_subject(stored, "7").texture("top"), people[6].texture("top"))
    assert not np.allclose(studio_subject(model, "007", seed=1).albedo, people[6].albedo, atol=0.1)


def test_lamps_light_the_side_that_they_name(model, people):
    left, right = around(model, -4.5, 0, 1), around(model, 4.5, 0, 1)
    for lighting, lit, shaded in (("left", left, right), ("right", right, left)):
        texture = people[0].texture(lighting)
        assert texture[lit].mean() > 1.3 * texture[shaded].mean()
        assert np.array_equal(texture, people[0].texture(LAMPS[lighting]))
    under_nose = around(model, 0, -1.7, 0.4)
    top, front = (people[0].texture(name)[under_nose].mean() for name in ("top", "front"))
    assert top < 0.75 * front


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(0, 100), st.sampled_from([*LIGHTINGS, (0, 0, -1)]))
def test_any_subject_gives_valid_colours(model, number, seed, lighting):
    person = studio_subject(model, str(number), seed=seed)
    for colours in (person.albedo, person.texture(lighting)):
        assert colours.shape == (model.mesh.sample_count, 3)
        assert colours.dtype == np.float32
        assert ((colours >= 0) & (colours <= 1)).all()


def test_noise_is_smooth_with_unit_variance():
    rng = np.random.default_rng(0)
    assert noise(rng, *rng.uniform(-50, 50, (3, 20000))).std() == pytest.approx(1, abs=0.05)
    assert np.abs(np.diff(noise(rng, np.linspace(-70, 70, 14000)))).max() < 0.15


def test_bad_requests_are_refused(model, people):
    with pytest.raises(InputError, match="number"):
        studio_subject(model, "alice")
    with pytest.raises(InputError, match="seed"):
        studio_subject(model, "001", seed=-1)
    with pytest.raises(InputError, match="studio_head"):
        studio_subject(replace(model, name="ict"), "001")
    with pytest.raises(InputError, match="ambient, front"):
        people[0].texture("sunset")


def test_the_real_networks_find_and_fit_the_faces(model, people):
    folder = Path(os.environ.get("FACETEX_DATA", "absent"), "models")
    if not folder.is_dir():
        pytest.skip("the landmark networks are not in FACETEX_DATA")
    for person, lighting, yaw in zip(people, LIGHTINGS, (0, 20, -20, 10, 0), strict=False):
        vertices = model.shape(person.identity)
        points = Camera.framing(vertices, (320, 320), yaw=yaw).project(vertices)
        raster = rasterise(points, model.mesh.triangles, (320, 320)).finer(model.mesh)
        photo = np.where(raster.mask[..., None], raster.paint(person.texture(lighting)), 0.8)
        (face,) = detector().detect(photo, thorough=False)
        (fit,) = fit_landmarks(model, [landmarker().landmarks(photo, face.head)[0]])
        error = np.linalg.norm((fit.points - points)[model.face, :2], axis=1)
        assert np.median(error) < 0.03 * fit.width
