import asyncio
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

pytest.importorskip("shiny", reason="the extra `app` is not installed")

from itemfair.app.guard import Guard
from itemfair.app.uploads import MAX_BYTES

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def ask(app, path, headers=None, method="GET"):
    connection = HTTPConnection(urlsplit(app.address).netloc, timeout=60)
    connection.request(method, path, headers=headers or {})
    response = connection.getresponse()
    connection.close()
    return response


@pytest.fixture
def admitted(app):
    """The app's path, and the headers of the browser that it let in."""
    address = urlsplit(app.address)
    welcome = ask(app, f"/?{address.query}")
    cookie, *attributes = welcome.headers["set-cookie"].split("; ")
    root = welcome.headers["location"]
    assert {"HttpOnly", "SameSite=strict", f"Path={root[:-1]}"} == set(attributes)
    assert address.hostname == "127.0.0.1"
    return root, {"Cookie": cookie, "Origin": f"http://{address.netloc}"}


@pytest.mark.parametrize(
    ("path", "extra", "status"),
    [("", {}, 200), ("static/app.js", {}, 200), ("websocket/", UPGRADE, 101)],
)
def test_every_request_needs_the_cookie_the_host_and_the_origin(app, admitted, path, extra, status):
    root, own = admitted
    assert ask(app, root + path, own | extra).status == status
    wrongs = [
        {"Cookie": ""},
        {"Cookie": "itemfair=wrong"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "null"},
        {"Host": "elsewhere.invalid"},
    ]
    for wrong in wrongs:
        assert ask(app, root + path, own | extra | wrong).status == 403


@pytest.mark.parametrize("path", ["/", "/?token=", "/?token=wrong", "/?token=%C3%A9"])
def test_no_cookie_is_given_without_the_token(app, path):
    response = ask(app, path)
    assert (response.status, response.headers["set-cookie"]) == (403, None)


def test_an_upload_past_the_limit_is_refused_before_it_is_read(app, admitted):
    root, own = admitted
    assert ask(app, root, own | {"Content-Length": str(MAX_BYTES + 1)}, "POST").status == 413


@pytest.mark.parametrize(("single_use", "statuses"), [(True, [303, 403]), (False, [303, 303])])
def test_the_address_handed_to_the_browser_works_once(single_use, statuses):
    guard, sent = Guard(None, host="app.invalid", root="/root"), []
    query = urlsplit(guard.new_address(single_use=single_use)).query
    scope = {"type": "http", "headers": [(b"host", b"app.invalid")], "query_string": query.encode()}

    async def send(message):
        sent.append(message)

    for _ in statuses:
        asyncio.run(guard(scope, None, send))
    assert [message["status"] for message in sent if "status" in message] == statuses
