from importlib.metadata import version

import httpx
import pytest
from server.hosting import hosted

from retone.server.guard import Access


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
    ],
)
def test_on_loopback_host_and_origin_must_be_the_servers_own(client, headers, status):
    assert client.get("/v1/styles", headers=headers).status_code == status


def test_a_token_guards_the_api_but_not_the_page(styles):
    with (
        hosted(styles, access=Access(loopback=False, token="secret")) as url,
        httpx.Client(base_url=url, headers={"Host": "retone.test"}, trust_env=False) as client,
    ):
        for path in ("/", "/page/main.js", "/healthz", "/openapi.json"):
            assert client.get(path).status_code == 200
        for wrong in (b"", b"secret", b"Bearer secre", b"Basic secret", b"Bearer \xe9"):
            assert client.get("/v1/styles", headers={"Authorization": wrong}).status_code == 401
        assert client.post("/v1/transfer", content="{").status_code == 401
        assert client.get("/v1/styles", headers={"Authorization": "Bearer secret"}).status_code == 200


def test_only_the_pages_own_files_are_served(client):
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    for path in ("/page/%2e%2e/app.py", "/docs"):
        assert client.get(path).status_code == 404
    assert client.get("/page/%00").status_code == (500 if version("starlette").startswith("0.") else 404)
