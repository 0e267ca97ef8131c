"""`arcrec serve`."""

from typing import Annotated

from arcrec.api.settings import ServerSettings
from arcrec_trainer.cli.parameters import ApiKey, Host, Models, Port, State, option


def serve(
    host: Host = ServerSettings.host,
    port: Port = ServerSettings.port,
    workers: Annotated[int, option("--workers", "Processes; one a core.", min=1, max=256)] = 1,
    models: Models = ServerSettings.models,
    state: State = ServerSettings.state,
    api_key: ApiKey = None,
    admin_key: Annotated[
        str | None, option("--admin-key", "Needed for /admin, PATCH and DELETE.")
    ] = None,
    admin_key_file: Annotated[
        str, option("--admin-key-file", "Where to make and keep an admin key if none is set.")
    ] = ServerSettings.admin_key_file,
    no_auth: Annotated[
        bool, option("--no-auth", "Serve anyone, on any address, without an API key.")
    ] = False,
    access_log: Annotated[bool, option("--access-log", "Log every request.")] = False,
    max_upload_bytes: Annotated[
        int, option("--max-upload-bytes", "The largest bundle that may be pushed.", min=0)
    ] = ServerSettings.max_upload_bytes,
    published_on_loopback: Annotated[
        bool,
        option(
            "--published-on-loopback",
            "For a container whose port only its host can reach: treat --host as loopback.",
        ),
    ] = False,
    drain_seconds: Annotated[
        int, option("--drain-seconds", "After SIGTERM, serve this long but fail /readyz.", min=0)
    ] = ServerSettings.drain_seconds,
) -> None:
    """Serve the active model over HTTP, and follow the registry."""
    from arcrec.api import runner

    settings = ServerSettings(
        models=models,
        state=state,
        host=host,
        port=port,
        workers=workers,
        api_key=api_key,
        admin_key=admin_key,
        admin_key_file=admin_key_file,
        no_auth=no_auth,
        access_log=access_log,
        max_upload_bytes=max_upload_bytes,
        published_on_loopback=published_on_loopback,
        drain_seconds=drain_seconds,
    )
    runner.serve(settings)
