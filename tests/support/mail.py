"""A loopback SMTP server."""

import email
import email.policy
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer


class MailServer(ThreadingTCPServer):
    """`refusals` maps an address to the answer that it gets. With `tls`, the server offers STARTTLS."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Session)
        self.port, self.tls = self.server_address[1], None
        self.refusals, self.offered, self.received = {}, [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *args):
        pass  # a client that hangs up is part of some tests

    def close(self):
        self.shutdown()
        self.server_close()


class _Session(StreamRequestHandler):
    def handle(self):
        self._say("220 Ready")
        while line := self.rfile.readline().decode().strip():
            getattr(self, f"_{line.split()[0].lower()}", self._accept)(line)

    def _say(self, text):
        self.connection.sendall(f"{text}\r\n".encode())

    def _accept(self, line):
        self._say("250 OK")

    def _ehlo(self, line):
        self._say("250-Hello\r\n250 STARTTLS" if self.server.tls else "250 Hello")

    def _starttls(self, line):
        self._say("220 Go ahead")
        self.connection = self.server.tls.wrap_socket(self.connection, server_side=True)
        self.rfile = self.connection.makefile("rb")

    def _rcpt(self, line):
        address = line.partition("<")[2].rstrip(">")
        self.server.offered.append(address)
        self._say(self.server.refusals.get(address, "250 OK"))

    def _data(self, line):
        self._say("354 Go ahead")
        text = b"".join(iter(self.rfile.readline, b".\r\n"))
        self.server.received.append(email.message_from_bytes(text, policy=email.policy.default))
        self._say("250 Queued")
