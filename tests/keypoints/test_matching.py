from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.datasets import london as london_set
from facetex.errors import NoFaceError
from facetex.evaluation import keypoints as protocol
from facetex.evaluation.keypoints import CASES, IMAGE, Trial
from facetex.evaluation.measure import measure
from facetex.evaluation.protocol import Study, split
from facetex.imaging.resample import blurred
from facetex.io.landmarks import read_landmarks
from facetex.keypoints.bank import Bank
from facetex.keypoints.matching import LOWE_RATIO, match, nearest_in_each
from facetex.keypoints.model import MorphableModel
from facetex.keypoints.warp import FRAME


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.lists(st.integers(0, 12), min_size=1, max_size=20))
def test_the_matches_are_those_of_opencv(seed, counts):
    random, starts = np.random.default_rng(seed), np.cumsum([0, *counts])
    stored = random.integers(0, 256, (starts[-1] + 9, 128), np.uint8)
    queries = (stored[::3] + random.normal(0, 70, (len(stored[::3]), 128))).clip(0, 255)
    queries = queries.astype(np.uint8)
    expected = np.full((len(counts), len(queries)), -1)
    for row, (start, stop) in zip(expected, pairwise(starts), strict=True):
        if stop - start > 1:
            for a, b in cv2.BFMatcher().knnMatch(queries, stored[start:stop], k=2):
                row[a.queryIdx] = start + a.trainIdx if a.distance < LOWE_RATIO * b.distance else -1
    assert np.array_equal(nearest_in_each(queries, stored, starts), expected)


@pytest.mark.parametrize("case", CASES)
def test_many_examples_match_more_than_the_reference_and_rebuild_the_face(trial, bank, case):
    image = trial.damaged(case)[0]
    many, one = (match(image[..., 0], b) for b in (bank, Bank.of_reference(bank.model)))
    assert trial.correct(many).sum() > max(15, trial.correct(one).sum())
    errors = trial.errors(*trial.published(image, many))
    assert errors[IMAGE] < 2 * trial.errors(*trial.projected())[IMAGE]


@pytest.mark.parametrize("grain", [0, 2, 40])
def test_a_pattern_is_no_face(bank, grain):
    pattern = blurred(np.random.default_rng(0).standard_normal(FRAME, np.float32), grain)
    pattern = (0.5 + 0.15 * pattern / pattern.std()).clip(0, 1)
    with pytest.raises(NoFaceError, match="too few keypoints"):
        match(pattern, bank).require_enough()


def test_the_experiment_judges_its_targets(small, bank, monkeypatch):
    monkeypatch.setattr(protocol, "load_bank", lambda *_: bank)
    (table,) = protocol.tables(measure(small, Study(protocol.rows, split(small)[1][0])))
    over_paper, over_opencv = table.further[:2]
    assert list(over_paper.values) == list(CASES) and over_opencv.values["noise"] <= 1


def test_londons_true_shape_follows_its_authors_template(london):
    model = MorphableModel.of(london.only("001", "003", "005"))
    points = model.reference.landmarks(Trial.of(london, "002", model).shape)
    template = read_landmarks(london_set.template("002"))
    ours = np.linalg.norm(points[[36, 48]] - points[[45, 54]], axis=1)
    theirs = np.linalg.norm(template[[18, 87]] - template[[27, 93]], axis=1)
    assert ours == pytest.approx(
        192 * theirs / np.linalg.norm(template[112] - template[109]), abs=4
    )
