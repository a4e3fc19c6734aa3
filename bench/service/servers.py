"""A Redis and services on free ports of 127.0.0.1, and a client that adds little time of its own."""
import re
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path


def start(stack: ExitStack, command: list, log: Path, ready: str) -> tuple[subprocess.Popen, re.Match]:
    process = subprocess.Popen([str(word) for word in command], stdout=stack.enter_context(log.open("w")),
                               stderr=subprocess.STDOUT, cwd=log.parent)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    for _ in range(3000):
        if match := re.search(ready, log.read_text()):
            return process, match
        time.sleep(0.01)
    raise RuntimeError(f"{command[0]} did not start: {log.read_text()}")


class Redis:
    def __init__(self, stack: ExitStack, folder: Path):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        start(stack, ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""], folder / "redis.log", "Ready")
        self.url = f"redis://127.0.0.1:{self.port}"

    def dataset_bytes(self) -> int:
        info = subprocess.check_output(["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), "info", "memory"], text=True)
        return int(re.search(r"used_memory:(\d+)", info)[1]) - int(re.search(r"mem_clients_normal:(\d+)", info)[1])


class Service:
    def __init__(self, stack: ExitStack, backtrack: str, log: Path, *options):
        command = [backtrack, "symbols", "serve", "--listen", "127.0.0.1:0", *options]
        self.process, match = start(stack, command, log, r"(http://127.0.0.1:(\d+)) ")
        self.url, self.port = match[1], int(match[2])

    def resident_mb(self) -> float:
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1000

    def connect(self) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection


def exchange(connection: socket.socket, request: bytes) -> bytes:
    connection.sendall(request)
    head, _, body = connection.recv(1 << 16).partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(head + body)
    length = int(re.search(rb"Content-Length: (\d+)", head)[1])
    if len(body) < length:
        body += connection.recv(length - len(body), socket.MSG_WAITALL)
    return body
