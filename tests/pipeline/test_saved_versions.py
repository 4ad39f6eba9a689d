"""Files that earlier versions saved must open whole. Add files for a new format; never write these again."""

import json
from pathlib import Path

import numpy as np
import pytest

import plsakit

FOLDER = Path(__file__).with_name("version-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_of_format_version_1_opens_whole(name):
    topics = plsakit.load(FOLDER / f"{name}.model")
    assert topics.words(2) == EXPECTED[name]["words"] and topics.labels == ["First", None]
    np.testing.assert_allclose(
        topics.mixtures(["Ships and sails, and one oven."])[0], EXPECTED[name]["mixture"], atol=5e-3
    )
