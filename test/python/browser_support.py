"""Headless Firefox, through geckodriver's WebDriver protocol."""

import base64
import contextlib
import http.client
import http.server
import json
import os
import re
import subprocess
import threading
import time
from pathlib import Path

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER, END, UP, RIGHT, DOWN = "\ue007", "\ue010", "\ue013", "\ue014", "\ue015"


def find_browser():
    """The folder into which `./dev test` installs `test/browser.yml`, or None."""
    folder = os.environ.get("AMP_BROWSER_DIR")
    return Path(folder) if folder and Path(folder, "bin/geckodriver").exists() else None


class Refuser(http.server.BaseHTTPRequestHandler):
    """The browser's proxy. It notes each request, and passes none on."""

    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_error(403)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *args):
        pass


class Browser:
    def __init__(self, port, log, proxy):
        self.port, self.log, self.proxy = port, log, proxy
        self.session = "/session"

    def call(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 120)) as link:
            text = None if body is None else json.dumps(body)
            link.request(method, self.session + path, text, {"Content-Type": "application/json"})
            response = link.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, f"{value}\n{self.log.read_text(errors='replace')[-2000:]}"
        return value

    def start(self, folder):
        address = f"127.0.0.1:{self.proxy.server_port}"
        preferences = {
            "devtools.console.stdout.content": True,
            "network.proxy.allow_hijacking_localhost": True,
            "network.proxy.allow_bypass": False,
            "network.proxy.failover_direct": False,
            "network.trr.mode": 5,
            "ui.systemUsesDarkTheme": 0,
        }
        capabilities = {
            "proxy": {"proxyType": "manual", "httpProxy": address, "sslProxy": address},
            "moz:firefoxOptions": {
                "binary": str(folder / "bin/FirefoxApp/firefox"),
                "args": ["--headless", "--width=1500", "--height=1030"],
                "prefs": preferences,
            },
        }
        session = self.call("POST", "", {"capabilities": {"alwaysMatch": capabilities}})
        self.session += "/" + session["sessionId"]

    def open(self, path):
        self.call("POST", "/url", {"url": Path(path).as_uri()})
        self.settle()

    def settle(self):
        """Waits until what has happened is painted."""
        script = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))"
        self.call("POST", "/execute/async", {"script": script, "args": []})

    def evaluate(self, expression, *args):
        return self.call("POST", "/execute/sync", {"script": f"return {expression}", "args": args})

    def texts(self, selector):
        return self.evaluate(
            "[...document.querySelectorAll(arguments[0])].map(found => found.textContent)", selector
        )

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def find(self, selector):
        return self.call("POST", "/element", {"using": "css selector", "value": selector})

    def click(self, selector):
        self.call("POST", f"/element/{self.find(selector)[ELEMENT]}/click", {})
        self.settle()

    def press(self, selector, keys):
        self.call("POST", f"/element/{self.find(selector)[ELEMENT]}/value", {"text": keys})
        self.settle()

    def search(self, words):
        self.call("POST", f"/element/{self.find('#search')[ELEMENT]}/clear", {})
        self.press("#search", words)

    def drag(self, selector, start, end):
        """Between offsets from the element's centre. It is a click if they are the same."""
        origin = self.find(selector)
        first, second = (
            {"type": "pointerMove", "origin": origin, "x": x, "y": y} for x, y in (start, end)
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, second, up]}
        self.call("POST", "/actions", {"actions": [mouse]})
        self.settle()

    def screenshot(self):
        return base64.b64decode(self.call("GET", "/screenshot"))


def wait_for_port(driver, log):
    for _ in range(600):
        if found := re.search(rb"Listening on 127\.0\.0\.1:(\d+)", log.read_bytes()):
            return int(found[1])
        if driver.poll() is not None:
            break
        time.sleep(0.1)
    raise RuntimeError(f"geckodriver did not start: {log.read_text()}")


@contextlib.contextmanager
def open_browser(folder, scratch):
    with contextlib.ExitStack() as stack:
        proxy = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refuser))
        proxy.requests = []
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        stack.callback(proxy.shutdown)

        log = scratch / "browser.log"
        environment = {
            "PATH": os.defpath,
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "LD_LIBRARY_PATH": str(folder / "lib"),
        }
        driver = stack.enter_context(
            subprocess.Popen(
                [folder / "bin/geckodriver", "--host=127.0.0.1", "--port=0", "--websocket-port=0"],
                stdout=stack.enter_context(log.open("wb")),
                stderr=subprocess.STDOUT,
                env=environment,
            )
        )
        stack.callback(driver.terminate)
        browser = Browser(wait_for_port(driver, log), log, proxy)
        browser.start(folder)
        stack.callback(browser.call, "DELETE", "")
        yield browser
