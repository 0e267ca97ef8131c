"""`arcrec demo`."""

from pathlib import Path
from typing import Annotated

import arcrec
import arcrec_trainer
from arcrec.api.settings import ServerSettings
from arcrec_trainer.cli.output import progress_bar, say, show
from arcrec_trainer.cli.parameters import ApiKey, Host, Port, option

_SAMPLE_USERS = ("hiker-0042", "baker-0007")
_TO_TRY = """
Once the log below says `serving`, open the console and pick a user:

  {url}/

Or try these. Ctrl-C stops the server.

  curl '{url}/v1/users/{user}/recommendations?k=5&details=true'
  curl '{url}/v1/users/{user}/recommendations?k=5&details=true&tag=premium'
  curl '{url}/v1/items?q=guitar&k=3'
  curl '{url}/v1/users/a-visitor/recommendations?k=5&details=true&liked={item}'
  curl '{url}/v1/items/{item}/similar?k=5&details=true'
  curl {url}/v1/events -d '{{"events": [{{"user_id": "me", "item_id": "{item}"}}]}}'
  curl '{url}/v1/users/me/recommendations?k=5&details=true'

Every route is described at {url}/docs
"""


def demo(
    folder: Annotated[Path, option("--folder", "For its data and models.")] = Path("arcrec-demo"),
    host: Host = ServerSettings.host,
    port: Port = ServerSettings.port,
    api_key: ApiKey = None,
    admin_key: Annotated[str | None, option("--admin-key", "Made if it is not set.")] = None,
    data_only: Annotated[bool, option("--data-only", "Write the log and items, and end.")] = False,
) -> None:
    """Generate a shop's log, train on it, serve it, and print what to try."""
    from arcrec.api import runner
    from arcrec_trainer.data.demo import write_demo

    if data_only:
        show("\n".join(map(str, write_demo(folder))))
        return
    # Always its own registry and state, so that a demo cannot replace a real model.
    models, state = str(folder / "models"), str(folder / "state.db")
    say(f"Generating a made-up shop in {folder}. The first run compiles for a minute or two.")
    log, items = write_demo(folder)
    with progress_bar() as progress:
        arcrec_trainer.train(
            log, items=items, models=models, state=state, force=True, progress=progress, say=say
        )
    with arcrec.Recommender.open(models, state=state) as recommender:
        for user_id in _SAMPLE_USERS:
            show(f"\nFor the generated customer {user_id}:")
            listed = recommender.recommend(user_id, k=5, details=True).items
            for item in listed:
                show(f"  {item.score:5.2f}  {item.title}  ({', '.join(item.tags or ())})")
    show(_TO_TRY.format(url=f"http://{host}:{port}", user=_SAMPLE_USERS[0], item=listed[0].id))
    key_file = str(folder / "admin.key")
    runner.serve(ServerSettings(models, state, host, port, 1, api_key, admin_key, key_file))
