"""The client by itself. `tests/api` runs it against real servers."""

import json
from types import MappingProxyType

import httpx
import pytest

from arcrec import ArcrecError, Client
from arcrec.errors import UnavailableError


def client_of(respond):
    return Client("http://127.0.0.1", transport=httpx.MockTransport(respond))


def test_any_mapping_is_sent_as_an_object():
    event, bodies = {"user_id": "ann", "item_id": "tea"}, []

    def respond(request):
        bodies.append(json.loads(request.content))
        return httpx.Response(200, json={"stored": 1, "repeated": 0})

    client_of(respond).send_events([MappingProxyType(event)])
    assert bodies == [{"events": [event]}]


@pytest.mark.parametrize(("status", "error"), [(200, ArcrecError), (502, UnavailableError)])
def test_another_services_page_is_an_error_that_says_so(status, error):
    with pytest.raises(error, match=f"{status} .* not arcrec's"):
        client_of(lambda request: httpx.Response(status, html="<h1>Sign in</h1>")).live()


def test_a_failure_without_text_is_named():
    def respond(request):
        raise httpx.ReadTimeout("")

    with pytest.raises(UnavailableError, match="did not answer: ReadTimeout"):
        client_of(respond).live()
