import os

import pytest

from arcrec.registry import Registry
from tests.production.s3_server import S3Server
from tests.shop import publish_shop


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A model to publish copies of."""
    return publish_shop(tmp_path_factory.mktemp("small"), items=60)


@pytest.fixture
def s3(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    with S3Server() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(params=["folder", "s3"])
def registry(request, tmp_path):
    """An empty one, of each kind in turn."""
    on_s3 = request.param == "s3"
    return Registry(request.getfixturevalue("s3").url if on_s3 else tmp_path / "models")
