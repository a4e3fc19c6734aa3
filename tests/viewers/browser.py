"""What the tests do with a browser, whichever it is. chromium.py and firefox.py speak to the real ones."""
import abc
import json
import os
import time

PATIENCE = 60 * int(os.environ.get("SLOWDOWN", 1))


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"never came true: {what}"
        time.sleep(0.02)
    return result


class Browser(abc.ABC):
    """Both protocols are of numbered commands and their answers, with events between."""

    def __init__(self):
        self.events, self.last_id = [], 0

    @abc.abstractmethod
    def send(self, message): ...

    @abc.abstractmethod
    def receive(self): ...

    @abc.abstractmethod
    def close(self): ...

    @abc.abstractmethod
    def load(self, url):
        """Returns when a new document has loaded from there, or the present one has moved to its fragment."""

    @abc.abstractmethod
    def reload(self): ...

    @abc.abstractmethod
    def value(self, expression): ...

    @abc.abstractmethod
    def click_at(self, x, y): ...

    @abc.abstractmethod
    def press(self, *keys):
        """Each is a letter, or a name such as Enter."""

    @abc.abstractmethod
    def paste(self): ...

    @abc.abstractmethod
    def resize(self, width, height): ...

    @abc.abstractmethod
    def screenshot(self):
        """A PNG."""

    @abc.abstractmethod
    def complaints(self):
        """Exceptions, messages to the console and dialogs, since the page was opened."""

    @abc.abstractmethod
    def requests(self):
        """The URLs asked for since then."""

    def call(self, method, **parameters):
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": parameters})
        while (message := self.next_message()).get("id") != self.last_id:
            pass
        assert "result" in message, message
        return message["result"]

    def next_message(self):
        message = self.receive()
        if "method" in message:
            self.events.append(message)
        return message

    def seen(self, *methods):
        self.value("0")  # Events that were sent before its answer have then arrived.
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, url):
        """Afresh, even if only the fragment differs from what is open."""
        if self.value("location.href").split("#")[0] == url.split("#")[0]:
            self.load("about:blank")
        self.load(url)

    def wait_for(self, expression):
        wait_until(lambda: self.value(f"Boolean({expression})"), expression)

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.value(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter(node => node.checkVisibility()).map(node => node.textContent)""")

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def click(self, selector):
        self.click_at(*self.value(f"""(node => {{
            node.scrollIntoView({{block: 'center'}});
            const box = node.getClientRects()[0];
            return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
        }})(document.querySelector({json.dumps(selector)}))"""))
