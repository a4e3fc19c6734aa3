"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""
import base64
import fcntl
import json
import os
import select
import subprocess
import tempfile

from browser import PATIENCE, Browser

OFFLINE = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
           "--disable-sync", "--host-resolver-rules=MAP * ^NOTFOUND"]


class Chromium(Browser):
    def __init__(self):
        super().__init__()
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        (their_input, self.commands), (self.answers, their_output) = os.pipe(), os.pipe()

        def place_pipes():
            for number, spare in zip((3, 4), [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (their_input, their_output)]):
                os.dup2(spare, number)

        flags = ["--headless", "--disable-gpu", "--hide-scrollbars", "--remote-debugging-pipe", *OFFLINE,
                 f"--user-data-dir={self.profile.name}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(["chromium", *flags, "about:blank"], preexec_fn=place_pipes, close_fds=False,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(their_input)
        os.close(their_output)
        self.unread, self.session = b"", {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.prefer("light")

    def close(self):
        os.close(self.commands)  # Which tells it to end.
        self.process.wait(PATIENCE)
        self.profile.cleanup()

    def send(self, message):
        os.write(self.commands, json.dumps(message | self.session).encode() + b"\0")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], PATIENCE)[0], "Chromium does not answer"
            piece = os.read(self.answers, 1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        return json.loads(text)

    def navigate(self, method, **parameters):
        first = len(self.events)
        self.call(method, **parameters)
        while not any(event["method"] in ("Page.loadEventFired", "Page.navigatedWithinDocument") for event in self.events[first:]):
            self.next_message()

    def load(self, url):
        self.navigate("Page.navigate", url=url)

    def reload(self):
        self.navigate("Page.reload")

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def click_at(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def stroke(self, key, **down):
        code = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowDown": 40}.get(key, 0)
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, **down)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def press(self, *keys):
        for key in keys:
            self.stroke(key, text="\r" if key == "Enter" else key if len(key) == 1 else "")

    def paste(self):
        self.stroke("v", modifiers=2, commands=["paste"])

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def complaints(self):
        return self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening")

    def requests(self):
        return [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
