"""What is written to a connection arrives whole and in order, however it ends."""

import re
import socket

import httpx

from tests.servers import serving


def test_pipelined_answers_all_arrive_before_the_connection_closes(shop):
    request = "{} /v1/users/bob/recommendations?k=250 HTTP/1.1\r\nx-request-id: {}\r\n{}\r\n"
    requests = [request.format("GET" if n % 5 else "HEAD", n, "") for n in range(199)]
    requests.append(request.format("GET", 199, "connection: close\r\n"))
    with serving(shop.folder) as server:
        body = server.http.get("/v1/users/bob/recommendations?k=250").content
        with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 60) as caller:
            caller.sendall("".join(requests).encode())
            received = caller.makefile("rb").read()
    assert [int(n) for n in re.findall(rb"x-request-id: (\d+)", received)] == list(range(200))
    assert (received.count(body), received.endswith(body)) == (160, True)


def test_a_caller_that_has_stopped_sending_gets_its_answer(shop):
    with serving(shop.folder) as server:
        for _ in range(20):
            with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 60) as caller:
                caller.sendall(b"GET /livez HTTP/1.1\r\n\r\n")
                caller.shutdown(socket.SHUT_WR)
                assert caller.makefile("rb").read().endswith(b'{"status":"ok"}')
