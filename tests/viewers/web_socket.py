"""As much of a WebSocket client (RFC 6455) as a browser on this machine needs."""
import base64
import os
import socket
import struct

FINAL, TEXT, CLOSE, MASKED = 0x80, 1, 8, 0x80


class WebSocket:
    def __init__(self, port, path, timeout):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.input = self.socket.makefile("rb")
        self.socket.sendall((f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                             f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n"
                             "Sec-WebSocket-Version: 13\r\n\r\n").encode())
        status = self.input.readline()
        assert b" 101 " in status, status
        while self.input.readline().strip():
            pass

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, text):
        data = text.encode()
        length = struct.pack("!B", MASKED | len(data)) if len(data) < 126 else struct.pack("!BH", MASKED | 126, len(data))
        mask = os.urandom(4)
        self.socket.sendall(bytes([FINAL | TEXT]) + length + mask + bytes(byte ^ mask[i % 4] for i, byte in enumerate(data)))

    def read(self, layout):
        data = self.input.read(struct.calcsize(layout))
        assert len(data) == struct.calcsize(layout), "the connection has ended"
        return struct.unpack(layout, data)

    def receive(self):
        message = b""
        while True:
            flags, length = self.read("!BB")
            assert flags & 0xF != CLOSE, "the connection was closed"
            if length >= 126:
                [length] = self.read("!H" if length == 126 else "!Q")
            message += self.input.read(length)
            if flags & FINAL:
                return message.decode()
