"""Each route, written once for both clients."""

from collections.abc import Callable, Coroutine, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, overload
from urllib.parse import quote

from arcrec import errors
from arcrec.client.calls import Answer, Call, Fields, Upload
from arcrec.defaults import Location
from arcrec.schemas import answers
from arcrec.schemas.fields import as_id

if TYPE_CHECKING:
    from arcrec.client.sending import AsyncClient, Client

Arguments = ParamSpec("Arguments")
Id = str | int


class _Route(Generic[Arguments, Answer]):
    """Makes a function that describes a call into a method that sends it."""

    def __init__(self, describe: Callable[Concatenate[Any, Arguments], Call[Answer]]) -> None:
        self._describe = describe

    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[Arguments, Answer]: ...

    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[Arguments, Coroutine[None, None, Answer]]: ...

    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self._describe
        describe = self._describe.__get__(client)
        return wraps(describe)(lambda *args, **kwargs: client._send(describe(*args, **kwargs)))


class Routes:
    @_Route
    def recommend(
        self, /, user_id: Id | None = None, **fields: Any
    ) -> Call[answers.Recommendations]:
        """Takes the fields of `POST /v1/recommendations`."""
        body = {"user_id": user_id, **fields}
        return Call(answers.Recommendations, "POST", "/v1/recommendations", body)

    @_Route
    def recommend_batch(self, requests: Iterable[Fields]) -> Call[answers.BatchResults]:
        body = {"requests": list(requests)}
        return Call(answers.BatchResults, "POST", "/v1/recommendations/batch", body)

    @_Route
    def explain(self, /, item_id: Id, **fields: Any) -> Call[answers.Explanation]:
        """Why the item is or is not in the list that `recommend(**fields)` gives."""
        body = {"item_id": item_id, **fields}
        return Call(answers.Explanation, "POST", "/v1/explanations", body)

    @_Route
    def similar(self, /, item_id: Id, **fields: Any) -> Call[answers.Recommendations]:
        """Takes `k`, `details`, `exclude`, `tags` and `candidates`."""
        if fields.get("candidates") is not None and not len(fields["candidates"]):
            # A URL cannot hold an empty list. The item itself is never listed, so none is.
            fields["candidates"] = [item_id]
        path = f"/v1/items/{_segment(item_id)}/similar"
        return Call(answers.Recommendations, "GET", path, query=fields)

    @_Route
    def send_events(self, events: Iterable[Fields]) -> Call[answers.EventsStored]:
        """After UnavailableError, send the same events again: those with an `id` count once."""
        return Call(answers.EventsStored, "POST", "/v1/events", {"events": list(events)})

    @_Route
    def user(self, user_id: Id) -> Call[answers.User]:
        return Call(answers.User, "GET", f"/v1/users/{_segment(user_id)}")

    @_Route
    def sample_users(self, k: int | None = None) -> Call[answers.UserSample]:
        return Call(answers.UserSample, "GET", "/v1/users", query={"k": k})

    @_Route
    def erase_user(self, user_id: Id) -> Call[answers.Erased]:
        return Call(answers.Erased, "DELETE", f"/v1/users/{_segment(user_id)}")

    @_Route
    def merge_user(self, user_id: Id, visitor_id: Id) -> Call[answers.Merged]:
        path = f"/v1/users/{_segment(user_id)}/merge"
        return Call(answers.Merged, "POST", path, {"from": visitor_id})

    @_Route
    def find_items(self, /, q: str = "", **fields: Any) -> Call[answers.Items]:
        """Takes `k`, `tags` and `hidden`."""
        return Call(answers.Items, "GET", "/v1/items", query={"q": q, **fields})

    @_Route
    def find_tags(self, q: str = "", k: int | None = None) -> Call[answers.TagCounts]:
        return Call(answers.TagCounts, "GET", "/v1/tags", query={"q": q, "k": k})

    @_Route
    def item(self, item_id: Id) -> Call[answers.Item]:
        return Call(answers.Item, "GET", f"/v1/items/{_segment(item_id)}")

    @_Route
    def change_item(self, /, item_id: Id, **fields: Any) -> Call[answers.Item]:
        """Takes `hidden`, `title`, `tags` and `like`."""
        return Call(answers.Item, "PATCH", f"/v1/items/{_segment(item_id)}", fields)

    @_Route
    def change_items(self, items: Iterable[Fields]) -> Call[answers.ItemsChanged]:
        """Each has an `id` and the fields of `change_item`."""
        return Call(answers.ItemsChanged, "PATCH", "/v1/items", {"items": list(items)})

    @_Route
    def models(self) -> Call[answers.Models]:
        return Call(answers.Models, "GET", "/admin/models")

    @_Route
    def push(self, bundle: Location, activate: bool = True) -> Call[answers.Pushed]:
        """Uploads a version's folder, such as `models/versions/VERSION`. Safe to repeat."""
        folder, query = Path(bundle), {"activate": activate}
        if not (folder / "manifest.json").is_file():
            raise errors.InputError(f"{folder} is not the folder of a version", "bundle")
        return Upload(answers.Pushed, "POST", "/admin/models", query=query, folder=folder)

    @_Route
    def activate(self, version: str) -> Call[answers.Activated]:
        return Call(answers.Activated, "PUT", "/admin/models/active", {"version": version})

    @_Route
    def rollback(self) -> Call[answers.Activated]:
        return Call(answers.Activated, "POST", "/admin/models/rollback")

    @_Route
    def live(self) -> Call[answers.Health]:
        return Call(answers.Health, "GET", "/livez")

    @_Route
    def ready(self) -> Call[answers.Health]:
        """Raises UnavailableError, with the reason, until a model is loaded."""
        return Call(answers.Health, "GET", "/readyz")


def _segment(value: Id) -> str:
    # httpx, like a browser, would take the ids `.` and `..` for steps in the path.
    return quote(as_id(value), safe="").replace(".", "%2E")
