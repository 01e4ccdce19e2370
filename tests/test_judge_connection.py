"""Addresses, proxies and quotas, against stand-ins on the loopback address."""

import os
import socketserver
import sys
import threading

import pytest
from builders import read, verdicts, write
from test_judge import KEY, Handler, server, write_run  # noqa: F401 (server is a fixture)

pytestmark = pytest.mark.usefixtures("server")


@pytest.fixture
def judge(request, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return request.getfixturevalue("server")


def test_azures_query_follows_the_path(judge, cli, monkeypatch):
    seen, real = [], Handler.do_POST
    monkeypatch.setattr(
        Handler, "do_POST", lambda self: (seen.append((self.path, self.headers["api-key"])), real(self))
    )
    write("aieval-meta.toml", read("aieval-meta.toml").replace("/v1", "/openai/deployments/d?api-version=2024-10-21"))
    cli("score", "run.json", "--judge")
    assert seen == [("/openai/deployments/d/chat/completions?api-version=2024-10-21", KEY)]


@pytest.mark.parametrize(("code", "requests"), [("insufficient_quota", 1), ("rate_limit_exceeded", 6)])
def test_only_a_rate_limit_is_tried_again(judge, report, code, requests):
    write_run(2)
    judge.answer = lambda _: (429, {"error": {"message": "No.", "code": code}})
    assert verdicts(report("score", "run.json", "--judge", exits=3)) == ["pass", "error"] * 2
    assert len(judge.requests) == requests


def test_a_socks_proxy_is_used(judge, cli, monkeypatch):
    ports = []

    class Socks(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(64)
            self.request.sendall(b"\5\0")
            ports.append(int.from_bytes(self.request.recv(64)[-2:], "big"))
            self.request.sendall(b"\5\0\0\1\x7f\0\0\1\0\0")
            Handler(self.request, self.client_address, judge)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        cli("score", "run.json", "--judge")
    assert ports == [judge.server_port]


@pytest.mark.parametrize(("scheme", "said"), [("socks5", "socksio"), ("socks4", "must start with")])
def test_a_proxy_that_cannot_be_used_is_named(judge, cli, monkeypatch, scheme, said):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@127.0.0.1:{judge.server_port}")
    error = cli("score", "run.json", "--judge", exits=2).stderr
    assert said in error and "secret" not in error
