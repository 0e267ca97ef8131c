import os
import sys
from dataclasses import dataclass

import pytest

from arcrec_trainer.cli import main
from tests.redis_server import RedisServer
from tests.shop import publish_shop


@pytest.fixture(autouse=True)
def _apart_from_the_developers_own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("ARCREC_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ARCREC_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def shop(tmp_path):
    return publish_shop(tmp_path)


@pytest.fixture(params=["sqlite", "redis"])
def state(request, tmp_path):
    """The location of an empty store, of each kind in turn."""
    if request.param == "sqlite":
        yield str(tmp_path / "state.db")
    else:
        with RedisServer(tmp_path / "redis") as server:
            yield server.url


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def arcrec(monkeypatch, capfd):
    """Runs the command line in this process, and checks its exit code."""

    def run(*arguments, code=0):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["arcrec", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        result = Run(ended.value.code or 0, *capfd.readouterr())
        assert result.code == code, result
        return result

    return run
