"""Debian's servers on 127.0.0.1, started plainly, each with a request whose answer can be checked."""
import getpass
import socket
import subprocess
import time
from pathlib import Path
from typing import BinaryIO


class Server:
    name: str

    def __init__(self, folder: Path):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        folder.chmod(0o755)
        self.process = subprocess.Popen(self.command(folder), cwd=folder, stdout=subprocess.DEVNULL)

    def __enter__(self) -> "Server":
        for _ in range(500):
            try:
                with self.connect() as connection, connection.makefile("rwb") as stream:
                    self.ask(stream, "first", b"1")
                return self
            except ConnectionRefusedError:
                time.sleep(0.02)
        self.process.kill()
        raise SystemExit(f"{self.name} did not start")

    def __exit__(self, *_) -> None:
        self.process.terminate()
        if status := self.process.wait(30):
            raise SystemExit(f"{self.name} ended with status {status}")

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=10)

    def worker(self) -> int:
        """The process that serves."""
        return self.process.pid

    def command(self, folder: Path) -> list[str]:
        raise NotImplementedError

    def ask(self, stream: BinaryIO, key: str, value: bytes) -> None:
        raise NotImplementedError


def exchange(stream: BinaryIO, request: bytes, answer: bytes) -> None:
    stream.write(request)
    stream.flush()
    assert stream.read(len(answer)) == answer


class Memcached(Server):
    name = "memcached"

    def command(self, folder):
        return ["memcached", "-l", "127.0.0.1", "-p", str(self.port), "-u", getpass.getuser(), "-t", "16"]

    def ask(self, stream, key, value):
        exchange(stream, b"set %s 0 0 %d\r\n%s\r\nget %s\r\n" % (key.encode(), len(value), value, key.encode()),
                 b"STORED\r\nVALUE %s 0 %d\r\n%s\r\nEND\r\n" % (key.encode(), len(value), value))


class Redis(Server):
    name = "redis-server"

    def command(self, folder):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def ask(self, stream, key, value):
        exchange(stream, b"set %s %s\r\nget %s\r\n" % (key.encode(), value, key.encode()),
                 b"+OK\r\n$%d\r\n%s\r\n" % (len(value), value))


class EchoingHttp(Server):
    def ask(self, stream, key, value):
        exchange(stream, b"GET /%s HTTP/1.1\r\nHost: localhost\r\n\r\n" % value, b"HTTP/1.1 200 OK\r\n")
        while stream.readline() not in (b"\r\n", b""):
            pass
        assert stream.read(len(value) + 1) == b"/" + value


class Nginx(EchoingHttp):
    name = "nginx's worker"

    def command(self, folder):
        paths = " ".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
        (folder / "nginx.conf").write_text(
            f"daemon off; pid {folder}/pid; error_log stderr; events {{}} http {{ access_log off; {paths} "
            f"server {{ listen 127.0.0.1:{self.port}; return 200 $uri; }} }}")
        return ["/usr/sbin/nginx", "-e", "stderr", "-c", str(folder / "nginx.conf")]

    def worker(self):
        return int(Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text())


class Python(EchoingHttp):
    name = "Python, with threads"
    script = """
import http.server, signal, sys
class Echo(http.server.BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(self.path.encode())
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Echo).serve_forever()
"""

    def command(self, folder):
        return ["env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c", self.script, str(self.port)]


SERVERS = (Memcached, Redis, Nginx, Python)
