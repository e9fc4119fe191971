import html
import re

from tests.support.routes import rows_of

LEFT_OVER = re.compile(r"\bnull\b|\bNone\b(?! (?:yet|fired|is|has|of))|“”|without a message|No user message")


def test_what_was_erased_reads_as_erased_on_every_page(world, owner, run_jobs):
    run_jobs()
    paths = [row.fill(world)[0] for row in rows_of("pages", method="GET")]
    paths += [f"/p/{world['project']}/traces/{world['trace']}?step={step}" for step in range(14)]

    def left_overs(path):
        main = owner.client.get(path).getvalue().decode().partition("<main")[2]
        return set(LEFT_OVER.findall(html.unescape(re.sub(r"<[^>]*>", "", main))))

    before = {path: left_overs(path) for path in paths}
    owner.api.post("end-users/erase", {"end_user": world["text"], "tenant": world["text"]})
    assert {path: new for path in paths if (new := left_overs(path) - before[path])} == {}
    conversation = owner.client.get(f"/p/{world['project']}/conversations/{world['conversation']}")
    assert "refund (erased)" in conversation.text
