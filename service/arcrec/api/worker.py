"""One server process."""

import gc
import multiprocessing
import socket
import sys
import threading

import uvicorn

from arcrec.api.monitoring.logs import set_up_logging
from arcrec.api.settings import ServerSettings

GRACE_SECONDS = 20


def make_server(settings: ServerSettings) -> uvicorn.Server:
    # Here, so that a supervisor does not load numba.
    from arcrec.api.app import App
    from arcrec.api.connection import Connection

    app = App(settings)
    config = uvicorn.Config(
        app,
        http=Connection,
        lifespan="on",
        ws="none",
        access_log=False,
        log_config=None,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # Longer than a proxy's usual 60 s, so the proxy closes first.
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    app.service.is_draining = lambda: server.should_exit
    return server


def run_worker(settings: ServerSettings, listener: socket.socket) -> None:
    """Serves until SIGTERM or SIGINT, or until the supervisor, if there is one, is gone."""
    set_up_logging()
    server = make_server(settings)
    if supervisor := multiprocessing.parent_process():

        def stop_with_supervisor() -> None:
            supervisor.join()
            server.should_exit = True

        threading.Thread(target=stop_with_supervisor, daemon=True).start()
    # Each search lets go of the GIL, and by default would wait 5 ms for a busy thread to return it.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # A full collection over the imported modules would stall every request.
    gc.set_threshold(10_000)  # At the usual 700, the requests in flight are scanned over and over.
    server.run([listener])
