import json

import pytest
from command import DEVICE, run


@pytest.fixture(scope="session", autouse=True)
def _device():
    if DEVICE == "cuda" and json.loads(run("info", "--json").stdout)["gpus"] == 0:
        pytest.skip("no GPU")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
