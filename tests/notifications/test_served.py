"""A real server with no public address set, a real mail server, and a browser that is not signed in."""

import re
from contextlib import closing

from playwright.sync_api import expect

from tests.support.mail import MailServer
from tests.support.server import Installation, eventually

PASSWORD = "correct horse battery"


def hold_a_refund(http):
    trigger = {"type": "tool", "tools": ["issue_refund"]}
    http.post(
        "rules", json={"trigger": trigger, "action": "Ask first.", "mode": "approve"}
    ).raise_for_status()
    agent = http.post("agents", json={"name": "Support"}).json()
    said = [{"role": "user", "content": "Refund me"}]
    turn = http.post("turns", json={"agent_id": agent["id"], "messages": said})
    call = {"id": "call_1", "name": "issue_refund", "arguments": {"amount": 240}}
    assert (
        http.post(f"turns/{turn.json()['id']}/tool-calls", json=call).json()["decision"] == "pending_approval"
    )


def test_the_link_opens_the_card_after_signing_in(tmp_path, chromium, endpoint):
    with closing(MailServer()) as mail, closing(chromium.new_context()) as browser:
        smtp = {"HOST": "127.0.0.1", "PORT": str(mail.port), "PLAIN": "1"}
        server = Installation(tmp_path, **{f"NATURALI_EMAIL_{name}": value for name, value in smtp.items()})
        try:
            with server.with_tables().start().bootstrap().client() as http:
                invited = http.post("members", json={"email": "dana@example.com", "role": "reviewer"}).json()
                page = browser.new_page()
                page.goto(invited["invitation_url"])
                page.get_by_label("Your name").fill("Dana")
                page.get_by_label("Choose a password").fill(PASSWORD)
                page.get_by_role("button", name="Join the project").click()
                page.wait_for_url("**/p/**")
                browser.clear_cookies()
                http.post("slack-channels", json={"url": endpoint.url}).raise_for_status()
                hold_a_refund(http)
            [email] = eventually(lambda: mail.to("dana"))
            [posted] = eventually(lambda: endpoint.received)
            link = re.search(r"Open it: (\S+)", email.get_content())[1]
            assert link.startswith(f"{server.url}/p/")
            assert f"<{link}|" in posted.body.decode()
            page.goto(link)
            page.get_by_label("Email").fill("dana@example.com")
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            expect(page).to_have_url(link)
            expect(page.get_by_role("heading", name="wants to issue a refund")).to_be_visible()
        finally:
            server.stop()
