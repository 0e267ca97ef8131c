import itertools
from contextlib import ExitStack, closing

import pytest

from arcrec.state.opening import open_store
from arcrec.state.redis import store as redis_store
from arcrec.state.sqlite import store as sqlite_store
from tests.redis_server import RedisServer


@pytest.fixture(scope="session", params=["sqlite", "redis"])
def new_location(request, tmp_path_factory):
    """Makes locations of empty stores, of each kind in turn."""
    folder = tmp_path_factory.mktemp(request.param)
    names = itertools.count()
    if request.param == "sqlite":
        yield lambda: str(folder / f"{next(names)}.db")
    else:
        with RedisServer(folder) as server:
            yield lambda: f"{server.url}?prefix=test{next(names)}"


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture
def connect():
    """`open_store`, closing after the test."""
    with ExitStack() as stack:
        yield lambda location: stack.enter_context(closing(open_store(str(location))))


@pytest.fixture
def store(connect, location):
    return connect(location)


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(redis_store, "PAGE_SIZE", 3)
    monkeypatch.setattr(sqlite_store, "BATCH_ROWS", 3)
