"""Real servers on free loopback ports: in a thread for speed, or as `arcrec serve` itself."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from arcrec import Client
from arcrec.api.settings import ServerSettings
from arcrec.api.worker import make_server
from tests.redis_server import free_port

ADMIN_KEY = "the-admin-key"
ADMIN = {"authorization": f"Bearer {ADMIN_KEY}"}
ARCREC = [sys.executable, "-m", "arcrec_trainer.cli"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


@dataclass
class Server:
    url: str
    client: Client  # with the admin key
    http: httpx.Client  # with none
    process: subprocess.Popen | None = None

    def answers(self, path="/livez"):
        try:
            return self.http.get(path).is_success
        except httpx.TransportError:
            assert self.process is None or self.process.poll() is None, "the server has ended"
            return False


@contextmanager
def _connected(port, process=None):
    url = f"http://127.0.0.1:{port}"
    with Client(url, ADMIN_KEY) as client, httpx.Client(base_url=url, timeout=120) as http:
        server = Server(url, client, http, process)
        wait_until(server.answers)
        yield server


@contextmanager
def serving(folder, **settings):
    """One worker, on the registry and the state in `folder`."""
    places = {"models": str(folder / "models"), "state": str(folder / "state.db")}
    server = make_server(ServerSettings(**{**places, "admin_key": ADMIN_KEY, **settings}))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        port = listener.getsockname()[1]
        thread.start()
        try:
            with _connected(port) as connected:
                yield connected
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving_command(folder, *arguments, environment=None):
    """`arcrec` with `arguments`, run in `folder`. Its output goes to `folder/server.log`."""
    port = free_port()
    with (folder / "server.log").open("ab") as log:
        process = subprocess.Popen(
            [*ARCREC, *arguments, "--port", str(port)],
            cwd=folder,
            env={**os.environ, "ARCREC_ADMIN_KEY": ADMIN_KEY, **(environment or {})},
            stdout=log,
            stderr=log,
        )
    try:
        with _connected(port, process) as connected:
            yield connected
    finally:
        process.terminate()
        process.wait()
