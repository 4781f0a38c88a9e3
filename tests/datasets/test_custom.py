import json

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial import KDTree

import facetex as ft
from facetex.datasets import custom
from facetex.errors import FacetexError
from facetex.fitting.landmarks import fit_landmarks
from facetex.head.tables import landmark_table
from facetex.imaging.camera import rotation_matrix
from facetex.mesh.mesh import Mesh, area_vectors

COUNT = 2500


@pytest.fixture(autouse=True)
def own_cache(small, tmp_path, monkeypatch):
    monkeypatch.setenv("FACETEX_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def arrays(small):
    """The small studio's head as another maker might give it: lopsided, eyes and mouth open."""
    model = small.model
    eyes = np.linalg.norm(model.rest[:, None] - model.rest[model.eyes], axis=2).min(axis=1) < 0.5
    triangles = model.mesh.triangles[~(eyes | model.mouth)[model.mesh.triangles].any(axis=1)]
    mean = model.mesh.vertices + np.outer(np.sin(model.rest[:, 1] / 3), (0.05, 0, 0))
    assert len(Mesh(mean, triangles).boundary_loops()) >= 4
    used = np.unique(triangles)
    return {
        "mean": mean,
        "triangles": triangles,
        "modes": np.array([model.shape(row) - model.mesh.vertices for row in np.eye(6)]),
        "landmarks": used[KDTree(model.rest[used]).query(model.anchors)[1]],
    }


def basis(modes):
    flat = modes.reshape(len(modes), -1).T
    return flat / np.linalg.norm(flat, axis=0), np.linalg.norm(flat, axis=0)


def assert_is_the_studio_head(head, model):
    assert len(head.mesh.boundary_loops()) == 1
    assert area_vectors(head.mesh.vertices, head.mesh.triangles)[:, 2].sum() > 0
    for identity in ([], [0, 2, -2]):
        ours, theirs = head.shape(identity)[head.face], model.shape(identity)
        assert np.percentile(KDTree(theirs).query(ours)[0], 95) < 0.35
    assert np.median(np.linalg.norm(head.anchors - model.anchors, axis=1)) < 0.45
    assert head.mouth.any() and np.abs(head.rest[head.mouth, 0]).max() < 3.2


def test_arrays_in_any_unit_and_frame(small, arrays, tmp_path):
    turn = 0.01 * rotation_matrix(70, -100, 20)
    moved = {"mean": arrays["mean"] @ turn + 3, "modes": arrays["modes"] @ turn}
    np.savez(tmp_path / "studio.npz", **arrays | moved)
    head = custom.read_head(tmp_path / "studio.npz", vertex_count=COUNT)
    assert_is_the_studio_head(head, small.model)
    assert head.name != "studio"

    portrait = ft.portrait(small, small.subjects[0], 20)
    (fit,) = fit_landmarks(
        head, [(landmark_table(small.model, 68).points @ portrait.fit.points)[:, :2]]
    )
    assert fit.camera.angles[0] == pytest.approx(20, abs=5)
    with pytest.raises(FacetexError, match="another head model"):
        ft.super_resolve(ft.degrade(portrait.image, 8), small, fit=fit.scaled(1 / 8))


@pytest.mark.parametrize("closed", [True, False])
def test_an_inner_mouth_gives_way_to_a_mouth_region(small, arrays, tmp_path, closed):
    """The lips go on into a bag 4 cm deep and 3 cm high, with or without a hole at the throat."""
    mean, triangles, lips = arrays["mean"], arrays["triangles"], small.model.anchors[62]
    loops = Mesh(mean, triangles).boundary_loops()
    ring = loop = min(loops[1:], key=lambda loop: np.linalg.norm(mean[loop].mean(axis=0) - lips))
    x, y, _ = (small.model.rest[loop] - small.model.rest[loop].mean(axis=0)).T
    angle, owners = np.arctan2(y * 8, x), np.arange(len(mean))
    for along in np.linspace(0, 1, 25)[1:]:
        offset = np.c_[
            -(along**4) * x * 0.9, 1.5 * np.sin(angle) * np.sin(3 * along) ** 2, 0 * x - 4 * along
        ]
        inner = len(mean) + np.arange(len(loop))
        strips = (
            np.c_[np.roll(ring, -1), ring, inner],
            np.c_[np.roll(ring, -1), inner, np.roll(inner, -1)],
        )
        mean, triangles = np.r_[mean, mean[loop] + offset], np.vstack([triangles, *strips])
        ring, owners = inner, np.r_[owners, loop]
    if closed:
        triangles = np.r_[triangles, np.c_[ring[2:], ring[1:-1], 0 * ring[2:] + ring[0]]]
    bagged = {"mean": mean, "triangles": triangles, "modes": arrays["modes"][:, owners]}
    np.savez(tmp_path / "a.npz", **arrays | bagged)
    head = custom.read_head(tmp_path / "a.npz", vertex_count=COUNT)
    assert_is_the_studio_head(head, small.model)
    assert KDTree(small.model.mesh.vertices).query(head.mesh.vertices[head.face])[0].max() < 0.9


def test_the_basel_h5_layout(small, arrays, tmp_path):
    h5py = pytest.importorskip("h5py")
    mean = 10 * arrays["mean"] - (0, 0, 20)
    reference = 1.1 * mean + (0, 15, 0)
    named = [
        {"id": name, "coordinates": reference[arrays["landmarks"][number]].tolist()}
        for name, number in custom.BASEL_NAMES.items()
    ]
    with h5py.File(tmp_path / "model2019.h5", "w") as file:
        for part, centre, modes in (("shape", mean, 6), ("expression", 0 * mean, 2)):
            vectors, deviations = basis(10 * arrays["modes"][:modes])
            file[f"{part}/model/mean"] = centre.ravel()
            file[f"{part}/model/pcaBasis"] = vectors
            file[f"{part}/model/pcaVariance"] = deviations**2
        file["shape/representer/points"] = reference.T
        file["shape/representer/cells"] = arrays["triangles"].T.astype("u4")
        file["metadata/landmarks/json"] = np.array([json.dumps(named).encode()])
    head = custom.read_head(tmp_path / "model2019.h5", vertex_count=COUNT)
    assert_is_the_studio_head(head, small.model)
    assert (head.identity_count, head.expression_count) == (6, 4)


def test_the_basel_2009_layout(small, arrays, tmp_path):
    """Micrometres, clockwise triangles counted from 1, and the landmarks at their known numbers."""
    special = {arrays["landmarks"][point]: vertex for point, vertex in custom.BASEL_2009.items()}
    free = iter(np.setdiff1d(np.arange(custom.BASEL_2009_VERTICES), list(special.values())))
    number = np.array([special.get(old) or next(free) for old in range(len(arrays["mean"]))])
    shapes = np.zeros((7, custom.BASEL_2009_VERTICES, 3), np.float32)
    shapes[:, number] = 1e4 * np.concatenate([[arrays["mean"]], arrays["modes"]])
    for point, vertex in custom.BASEL_2009.items():
        shapes[0, vertex] = 1e4 * arrays["mean"][arrays["landmarks"][point]]
    vectors, deviations = basis(shapes[1:])
    content = {
        "shapeMU": shapes[0].reshape(-1, 1),
        "shapePC": vectors,
        "shapeEV": deviations[:, None],
    }
    content["tl"] = number[arrays["triangles"][:, ::-1]] + 1.0
    savemat(tmp_path / "01_MorphableModel.mat", content)
    head = custom.read_head(tmp_path / "01_MorphableModel.mat", vertex_count=COUNT)
    assert_is_the_studio_head(head, small.model)


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("mean", np.transpose, "mean must have shape"),
        ("mean", lambda mean: mean * np.nan, "finite"),
        ("modes", lambda modes: modes.T, "modes must have shape"),
        ("triangles", lambda triangles: triangles + 1, "triangles must be vertex numbers from 0"),
        ("landmarks", lambda points: points[:60], "68 vertex numbers"),
        ("landmarks", np.flip, "iBUG order"),
        ("landmarks", None, "names no landmarks"),
        ("modes", None, "lacks modes"),
    ],
)
def test_a_wrong_array_is_named(arrays, tmp_path, key, change, message):
    changed = {name: array for name, array in arrays.items() if name != key}
    np.savez(tmp_path / "a.npz", **changed | ({key: change(arrays[key])} if change else {}))
    with pytest.raises(FacetexError, match=message):
        custom.read_head(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.h5", "a.obj"])
@pytest.mark.parametrize("content", [b"", b"PK\3\4" + bytes(200), b"text" * 100])
def test_a_damaged_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FacetexError, match=name):
        custom.read_head(tmp_path / name)
