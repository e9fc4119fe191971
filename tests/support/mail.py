"""aiosmtpd on loopback."""

import email
import email.policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.server import free_port


class MailServer:
    """`refusals` maps an address to the answer that it gets. `options` are those of aiosmtpd's `SMTP`."""

    def __init__(self, **options):
        self.refusals, self.offered, self.received = {}, [], []
        self.port = free_port()
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="localhost", ready_timeout=60, **options
        )
        self._controller.start()

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.offered.append(address)
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 Queued"

    def inboxes(self):
        """Whom each email went to, by the part before the @."""
        return sorted(message["To"].partition("@")[0] for message in self.received)

    def to(self, name):
        return [message for message in self.received if message["To"].startswith(f"{name}@")]

    def close(self):
        self._controller.stop()


@pytest.fixture
def start_mail(settings):
    """Start a server, and send email through it."""
    servers = []

    def start_mail(**options):
        server = MailServer(**options)
        servers.append(server)
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        settings.EMAIL_USE_TLS = "tls_context" in options
        return server

    yield start_mail
    for server in servers:
        server.close()


@pytest.fixture
def mail(start_mail):
    return start_mail()
