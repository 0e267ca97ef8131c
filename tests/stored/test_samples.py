"""What each release stored still opens, and gives that release's answers. See `write_sample`."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.redis_server import RedisServer
from tests.servers import ADMIN, serving

SAMPLES = sorted(Path(__file__).with_name("samples").iterdir())


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def sample(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture(params=["sqlite", "redis"])
def site(request, sample):
    """The folder of a registry, and the location of its live state."""
    folder = sample / request.param
    if request.param == "sqlite":
        yield folder, str(folder / "state.db")
    else:
        with RedisServer(folder, settings={"appendonly": "no"}) as server:
            yield folder, server.url


def assert_holds(answer, recorded, where):
    """An answer may gain fields, and its numbers may round otherwise on another CPU."""
    if isinstance(recorded, dict):
        for name, value in recorded.items():
            assert_holds(answer[name], value, f"{where} {name}")
    elif isinstance(recorded, list):
        assert len(answer) == len(recorded), where
        for position, value in enumerate(recorded):
            assert_holds(answer[position], value, f"{where} {position}")
    else:
        assert answer == pytest.approx(recorded, abs=1e-5), where


def test_a_server_gives_the_recorded_answers(site):
    folder, state = site
    with serving(folder, state=state) as server:
        for method, path, body, recorded in json.loads((folder / "calls.json").read_text()):
            response = server.http.request(method, path, json=body, headers=ADMIN)
            assert response.is_success, response.text
            assert_holds(response.json(), recorded, f"{method} {path}:")


def test_the_archive_and_the_store_give_the_recorded_events(site, arcrec):
    folder, state = site
    arcrec("events", "export", "now.csv", "--models", folder / "models", "--state", state)
    now, recorded = (path.read_bytes() for path in (Path("now.csv"), folder / "events.csv"))
    assert sorted(now.splitlines()) == sorted(recorded.splitlines())
