import json
import logging

import pytest

from naturali.projects.services.accounts import create_sign_in_token
from naturali.server.logs import JsonFormatter, TextFormatter


def test_a_request_is_logged_as_json_without_its_token_or_query(client, owner, caplog):
    token = create_sign_in_token(user=owner.user)
    with caplog.at_level(logging.INFO, "naturali"):
        client.get(f"/sign-in/{token}?next=/private")
    [line] = [json.loads(JsonFormatter().format(r)) for r in caplog.records if r.name == "naturali.requests"]
    assert (line["method"], line["path"], line["status"]) == ("GET", "/sign-in/[hidden]", 200)
    assert token not in str(line)
    assert "private" not in str(line)


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()], ids=["json", "text"])
@pytest.mark.parametrize("text", ["/invitations/{}", "nat_sk_{}", "Bearer {}", "redis://:{}@cache:6379/0"])
def test_credentials_are_taken_out_of_messages_and_tracebacks(formatter, text, caplog):
    logging.getLogger("naturali").error(text.format("s3cr3t"), exc_info=ValueError(text.format("s3cr3t")))
    line = formatter.format(caplog.records[0])
    assert "s3cr3t" not in line
    assert line.count("[hidden]") == 2
