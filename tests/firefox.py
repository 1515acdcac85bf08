"""A real Firefox, driven through Marionette. Playwright drives only its own build of it."""

import json
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests import outside
from tests.world import scratch_env, wait_until

PREFERENCES = {
    "marionette.port": 0,
    # It then reaches loopback only.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}
# Only ends a test that would hang.
PATIENCE_S = 120


class Refused(Exception):
    pass


class Firefox:
    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self._read()
        self.call("NewSession", timeouts={"implicit": PATIENCE_S * 500})

    def _read(self):
        size = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(size)))

    def call(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self._read()
        if error:
            raise Refused(error["message"])
        return result

    def goto(self, url):
        self.call("Navigate", url=url)

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def _find(self, selector):
        (found,) = self.call("FindElement", using="css selector", value=selector)["value"].values()
        return found

    def click(self, selector):
        self.call("ElementClick", id=self._find(selector))

    def fill(self, selector, text):
        self.call("ElementClear", id=self._find(selector))
        self.call("ElementSendKeys", id=self._find(selector), text=text)

    def wait_for(self, selector, text):
        """Wait until the page has loaded, and an element's value or text holds `text`."""

        def holds():
            # A script is refused while one page replaces another.
            with suppress(Refused):
                element = f"document.querySelector({json.dumps(selector)})"
                shown = f"{element}?.value ?? {element}?.innerText"
                found = self.evaluate(f"document.readyState === 'complete' && ({shown})")
                return text in (found or "")

        assert wait_until(holds, PATIENCE_S / 2, 0.2), self.evaluate("document.body.innerText")


@contextmanager
def firefox():
    path = outside.ENVIRON.get("PATH")
    program = shutil.which("firefox-esr", path=path) or shutil.which("firefox", path=path)
    if program is None:
        pytest.skip("There is no firefox on PATH.")
    with tempfile.TemporaryDirectory(prefix="firefox-", ignore_cleanup_errors=True) as home:
        lines = (f'user_pref("{name}", {json.dumps(to)});' for name, to in PREFERENCES.items())
        Path(home, "user.js").write_text("\n".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", home]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=scratch_env(home), **quiet) as process:
            try:
                port = Path(home, "MarionetteActivePort")
                assert wait_until(lambda: port.exists() and port.read_text(), PATIENCE_S, 0.2)
                address = "127.0.0.1", int(port.read_text())
                with socket.create_connection(address, PATIENCE_S) as connection:
                    yield Firefox(connection)
            finally:
                process.terminate()
