"""A stand-in for the parts of GitHub's REST API that list issues."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGE = 2


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issues, self.clock = {}, 0
        # Left out of lists, as when pages shift; and answered with a redirect.
        self.unlisted, self.transferred = set(), set()
        self.requests = []
        # By the number of the request: a status, headers and a body to send instead.
        self.faults = {}

    def put(self, number, **fields):
        self.clock += 1
        at = f"2025-01-01T00:{self.clock:02}:00Z"
        new = {
            "number": number,
            "title": f"Issue {number}",
            "body": f"Words of {number}",
            "state": "open",
            "labels": [],
            "user": {"login": "octocat"},
            "created_at": at,
            "html_url": f"https://github.example/acme/shop/issues/{number}",
        }
        self.issues[number] = self.issues.get(number, new) | fields | {"updated_at": at}

    def fail_in(self, requests, status, headers=None, body=None):
        self.faults[len(self.requests) + requests] = status, headers or {}, body or {}

    def answer(self, target, headers):
        url = urlsplit(target)
        if url.path.startswith("/repos/acme/old/"):
            moved = target.replace("/repos/acme/old", "/repositories/7")
            return 301, {"Location": self.url + moved}, {}
        if not url.path.startswith(("/repos/acme/shop/", "/repositories/7/")):
            return (200, {}, {}) if "/other/" in url.path else (404, {}, {"message": "Not Found"})
        if (last := url.path.rpartition("/")[2]) == "issues":
            return self.listing(dict(parse_qsl(url.query)), headers.get("If-None-Match"))
        if int(last) in self.transferred:
            return 301, {"Location": f"{self.url}/repos/acme/other/issues/99"}, {}
        return (200, {}, self.issues[int(last)]) if int(last) in self.issues else (410, {}, {})

    def listing(self, query, etag):
        assert (query["state"], query["sort"], query["direction"]) == ("all", "updated", "desc")
        listed = [one for n, one in self.issues.items() if n not in self.unlisted]
        listed = [one for one in listed if one["updated_at"] > query.get("since", "")]
        listed.sort(key=lambda one: one["updated_at"], reverse=True)
        start = int(query.get("after", 0))
        page = listed[start : start + PAGE]
        headers = {"ETag": f'W/"{hashlib.sha256(repr(page).encode()).hexdigest()}"'}
        if start + PAGE < len(listed):
            link = f"{self.url}/repositories/7/issues?{urlencode(query | {'after': start + PAGE})}"
            headers["Link"] = f'<{self.url}/first>; rel="prev", <{link}>; rel="next"'
        return (304, headers, None) if etag == headers["ETag"] else (200, headers, page)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        fault = server.faults.get(len(server.requests) + 1)
        status, headers, body = fault or server.answer(self.path, self.headers)
        server.requests.append((self.path, self.headers.get("Authorization"), status))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        if body is not None:
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def standing_in():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
