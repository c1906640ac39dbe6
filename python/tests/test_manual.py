"""Runs the examples in the manual."""

import doctest
import re
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs"
PAGES = "".join(page.read_text() for page in sorted(MANUAL.glob("python*.md")))
EXAMPLES = re.findall(r"```pycon\n(.*?)```", PAGES, re.DOTALL)


@pytest.mark.parametrize(
    "example",
    [pytest.param(text, marks=[pytest.mark.torch] * ("torch" in text)) for text in EXAMPLES],
    ids=range(len(EXAMPLES)),
)
def test_example(example):
    if "torch" in example:
        pytest.importorskip("torch")
    test = doctest.DocTestParser().get_doctest(example, {}, MANUAL.name, str(MANUAL), 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed
