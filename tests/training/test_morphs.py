import cv2
import numpy as np
import pytest

import facetex as ft
from facetex.head.tables import landmark_table
from facetex.io.images import to_bytes
from facetex.networks.canvas import Canvas, Placement
from facetex.training.morphs import TrainingFace, morphed, partners_of

PUPILS = [468, 473]


def marked(truth, tags=()):
    """With a green spot on each pupil."""
    points = (landmark_table(truth.fit.model, 478).points @ truth.fit.points)[:, :2]
    image = to_bytes(truth.image)
    for pupil in points[PUPILS]:
        cv2.circle(image, np.rint(16 * pupil).astype(int), 48, (0, 255, 0), -1, cv2.LINE_AA, 4)
    return TrainingFace(truth.subject, image, points, tags=frozenset(tags))


@pytest.fixture(scope="module")
def faces(small):
    portraits = [ft.portrait(small, subject, width=110) for subject in small.subjects[:5]]
    return [marked(truth, ["glasses"] * (i == 4)) for i, truth in enumerate(portraits)]


@pytest.mark.parametrize("seed", range(8))
def test_the_landmarks_move_with_the_face(faces, seed):
    face, partner = faces[0], faces[1] if seed % 2 else None
    head, rng = Placement.of(face.points), np.random.default_rng(seed)
    image, points = morphed(face, partner, head, Canvas.whole_head(), rng)
    spots = np.argwhere(image[..., 1] > 2 * image[..., 0] + 0.1)[:, ::-1]
    for pupil in points[PUPILS]:
        near = spots[np.linalg.norm(spots - pupil, axis=1) < 10]
        assert near.mean(axis=0) == pytest.approx(pupil, abs=0.8)


def test_a_face_is_mixed_only_with_others_that_wear_nothing(faces):
    partners = partners_of(faces)
    assert any(partners) and not partners[4]
    assert not any({face, faces[4]} & set(some) for face, some in zip(faces, partners, strict=True))
