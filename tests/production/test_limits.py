"""Input past each limit is refused by a server that has little memory to spare."""

import json
import resource
import socket
from contextlib import suppress
from http.client import HTTPConnection
from itertools import repeat

import httpx
import psutil
import pytest

from arcrec.schemas import limits
from tests.production.load import BOB, get
from tests.servers import ADMIN, serving_command
from tests.shop import publish_shop

SPARE_BYTES = 256 * 2**20
ROOM = limits.MAX_BODY_BYTES - 100
STRUCTURES = limits.MAX_JSON_STRUCTURES - 10
EVENT = {
    "user_id": "a:1",
    "item_id": "b:2",
    "type": "view",
    "value": 1,
    "timestamp": "2020-01-01T10:00:00+01:00",
    "id": "c:3",
}
RECOMMEND, BATCH = "POST /v1/recommendations", "POST /v1/recommendations/batch"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    shop = publish_shop(tmp_path_factory.mktemp("shop"))
    # Otherwise each new thread reserves an arena of its own, which the cap would count.
    with serving_command(shop.folder, "serve", environment={"MALLOC_ARENA_MAX": "1"}) as running:
        cap = psutil.Process(running.process.pid).memory_info().vms + SPARE_BYTES
        resource.prlimit(running.process.pid, resource.RLIMIT_AS, (cap, cap))
        yield running


def filled(start, piece, end):
    """As large a body as may be sent."""
    return start + piece * (ROOM // len(piece)) + end


def unknown_fields(count):
    return b"{" + b",".join(b'"%x" :0' % number for number in range(count)) + b"}"


PAST_A_LIMIT = {
    "k": (RECOMMEND, lambda: {"k": limits.MAX_K + 1}),
    "id": (RECOMMEND, lambda: filled(b'{"user_id": "', b"x", b'"}')),
    "values": (RECOMMEND, lambda: filled(b'{"exclude": [', b"1,", b"1]}")),
    "candidates": (RECOMMEND, lambda: {"candidates": ["x"] * (limits.MAX_LIST_LENGTH + 1)}),
    "liked": (RECOMMEND, lambda: {"liked": ["x"] * (limits.MAX_CONTEXT_ITEMS + 1)}),
    "tags": (RECOMMEND, lambda: {"tags": ["x"] * (limits.MAX_TAGS + 1)}),
    "vector": (RECOMMEND, lambda: {"vector": [1] * (limits.MAX_DIM + 1)}),
    "batch": (BATCH, lambda: {"requests": [{}] * (limits.MAX_BATCH_REQUESTS + 1)}),
    "batch's k": (BATCH, lambda: {"requests": [{"k": limits.MAX_K}] * 26}),
    "events": ("POST /v1/events", lambda: {"events": [EVENT] * (limits.MAX_WRITES + 1)}),
    "items": ("PATCH /v1/items", lambda: {"items": [{"id": "a", "hidden": True}] * 10_001}),
    "title": ("PATCH /v1/items/i20", lambda: {"title": "x" * (limits.MAX_TITLE_LENGTH + 1)}),
    "body": (RECOMMEND, lambda: bytes(limits.MAX_BODY_BYTES + 1)),
    "body of unstated size": (RECOMMEND, lambda: repeat(bytes(2**20), 300)),
}
MALFORMED = {
    "depth": lambda: filled(b'{"vector": ', b"[", b""),
    "digits": lambda: filled(b'{"k": ', b"9", b"}"),
    "empty lists": lambda: filled(b'{"exclude": [', b"[],", b"[]]}"),
    "unknown fields": lambda: unknown_fields(ROOM // 11),
    # These are just few enough to be parsed.
    "parsed depth": lambda: b'{"vector": ' + b"[" * STRUCTURES,
    "parsed lists": lambda: {"exclude": [[1]] * STRUCTURES},
    "parsed fields": lambda: unknown_fields(STRUCTURES),
    "parsed values": lambda: {"vector": ["x"] * (limits.MAX_JSON_VALUES - 10)},
    "parsed ids": lambda: {"exclude": [12] * (limits.MAX_JSON_VALUES - 10)},
}


def refusal(server, route, body):
    content = json.dumps(body) if isinstance(body, dict) else body
    response = server.http.request(*route.split(), content=content, headers=ADMIN)
    assert response.json()["error"]["message"]
    assert server.http.get(BOB).is_success
    return response.status_code


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(server, name):
    route, body = PAST_A_LIMIT[name]
    assert refusal(server, route, body()) == 413


@pytest.mark.parametrize("name", MALFORMED)
def test_the_largest_malformed_bodies_are_refused(server, name):
    assert refusal(server, RECOMMEND, MALFORMED[name]()) in (413, 422)


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        (b"GET /", b"a"),
        (b"GET /livez HTTP/1.1\r\nname: ", b"a"),
        (b"GET /livez HTTP/1.1\r\n", b"a: b\r\n"),
        (b"POST /v1/events HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n0\r\n", b"a: b\r\n"),
    ],
    ids=["URL", "header", "headers", "trailers"],
)
def test_an_endless_head_is_cut_off(server, start, piece):
    sent, block = 0, piece * 2**16
    address = "127.0.0.1", httpx.URL(server.url).port
    with socket.create_connection(address, timeout=60) as caller, suppress(ConnectionError):
        caller.sendall(start)
        while sent < 2**25:
            caller.sendall(block)
            sent += len(block)
    assert sent < 2**25
    assert server.http.get(BOB).is_success


def test_a_long_url_is_told_what_to_use_instead(server):
    connection = HTTPConnection("127.0.0.1", httpx.URL(server.url).port, timeout=60)
    status, answer = get(connection, f"{BOB}?" + "exclude=x&" * (limits.MAX_HEAD_BYTES // 10))
    assert (status, "POST" in answer["error"]["message"]) == (413, True)


def test_input_at_the_limits_is_served(server):
    many = [f"{number:036}" for number in range(limits.MAX_LIST_LENGTH)]
    answer = server.client.recommend("bob", k=limits.MAX_K, exclude=many, candidates=many)
    assert len(answer.ignored_ids) == len(many)
    assert server.client.send_events([EVENT] * limits.MAX_WRITES)
    results = server.client.recommend_batch([{"k": 250}] * limits.MAX_BATCH_REQUESTS).results
    assert len(results) == limits.MAX_BATCH_REQUESTS
