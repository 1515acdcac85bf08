"""The way to a server, against a stand-in on loopback."""

import ssl
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memory.core import credentials, transport
from memory.core.errors import AisquareError


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(302 if self.path.endswith("moved") else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(b'{"ok": true}')

    def log_message(self, *args):
        pass


@pytest.fixture
def private_server(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=team"
    named = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), *named], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.paths, server.certificate = [], str(certificate)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def test_a_private_ca_is_trusted_when_named_and_no_redirect_is(private_server, monkeypatch):
    login = credentials.Login(f"https://127.0.0.1:{private_server.server_port}", "asq_key")
    with pytest.raises(AisquareError, match="set SSL_CERT_FILE"):
        transport.call(login, "GET", "a")
    remembered = replace(login, ca_file=private_server.certificate)
    assert transport.call(remembered, "GET", "b") == {"ok": True}
    monkeypatch.setenv("SSL_CERT_FILE", private_server.certificate)
    with pytest.raises(AisquareError, match="redirects"):
        transport.call(login, "GET", "moved")
    assert private_server.paths == ["/api/v1/b", "/api/v1/moved"]


@pytest.mark.parametrize("content", ["", "[]", '{"url": 3}', '{"token": "x"}'])
def test_a_damaged_login_is_named(content):
    credentials.save(credentials.Login("https://team.example", "asq_key"))
    credentials.file().write_text(content)
    with pytest.raises(AisquareError, match=r"default\.json"):
        credentials.load()
