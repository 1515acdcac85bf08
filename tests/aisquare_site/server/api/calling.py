"""Calling the API, through Django's test client or a real server, in the same words."""

import json
from urllib.parse import urlencode

ROOT = "/api/v1/"


class Api:
    def __init__(self, send, world, token, session=None):
        """`send(method, path, body, headers)` gives a status, headers and text."""
        self.send, self.world, self.token, self.session = send, world, token, session

    def named(self, session):
        return Api(self.send, self.world, self.token, session)

    def raw(self, method, path, /, body=None, headers=None, **query):
        sent = {"Authorization": f"Bearer {self.token}"}
        sent |= {"X-Aisquare-Session": self.session} if self.session else {}
        sent = {name: value for name, value in (sent | (headers or {})).items() if value}
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        url = (path if path.startswith("/") else ROOT + path) + "?" * bool(query)
        return self.send(method, url + urlencode(query, doseq=True), body, sent)

    def call(self, method, path, body=None, *, expect=200, **options):
        status, headers, text = self.raw(method, path, body, **options)
        assert status == expect, text
        assert headers["Content-Type"].startswith("application/json")
        return json.loads(text)

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def add(self, path, **body):
        return self.post(path, body, expect=201)

    def patch(self, path, **body):
        return self.call("PATCH", path, body)

    def column(self, path, field, **query):
        return [item[field] for item in self.get(path, **query)["items"]]

    def error(self, method, path, body=None, **options):
        """The status and code of a request that must fail, in the one error shape."""
        status, headers, text = self.raw(method, path, body, **options)
        assert headers["Content-Type"].startswith("application/json"), text
        problem = json.loads(text)
        assert set(problem) - {"ref"} == {"error", "message"}, problem
        assert problem["message"]
        return status, problem["error"]


def over_http(server):
    def send(method, path, body, headers):
        reply = server.request(method, path, body, headers)
        return reply.status, reply.headers, reply.text

    return Api(send, server.world, server.token)


def without(data, *keys):
    return {key: value for key, value in data.items() if key not in keys}
