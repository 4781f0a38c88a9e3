import pytest

from facetex.evaluation.keypoints import Trial
from facetex.evaluation.protocol import split
from facetex.keypoints.store import load_bank


@pytest.fixture(scope="session")
def training(small):
    return small.only(*split(small)[0])


@pytest.fixture(scope="session")
def bank(training):
    return load_bank(training, 100)


@pytest.fixture(scope="session")
def trial(small, bank):
    return Trial.of(small, split(small)[1][0], bank.model)
