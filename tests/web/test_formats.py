from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.template import Context, Template
from django.utils.html import strip_tags

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)


def render(source, value):
    return Template(source).render(Context({"value": value}))


@pytest.mark.parametrize(
    ("offset", "text"),
    [
        (timedelta(seconds=-20), "just now"),
        (timedelta(minutes=-5), "5 min ago"),
        (timedelta(hours=3, minutes=10), "in 3 h"),
        (timedelta(days=-2), "2 d ago"),
        (timedelta(days=-14), "1 Jun"),
        (timedelta(days=-365), "15 Jun 2025"),
    ],
)
@time_machine.travel(NOW, tick=False)
def test_times_read_as_an_age_for_a_week_and_then_as_a_date(offset, text):
    assert strip_tags(render("{{ value|ago }}", NOW + offset)) == text


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.001, "1%"), (0.834, "83%"), (0.999, "99%"), (1, "100%"), (None, "—")]
)
def test_a_share_never_rounds_to_all_or_nothing(share, text):
    assert render("{{ value|percent }}", share) == text


def test_markdown_keeps_formatting_but_runs_and_fetches_nothing():
    html = render(
        "{{ value|markdown }}",
        "**Hi** <script>x()</script> [a](javascript:x()) ![b](https://example.com/b.png)",
    )

    assert "<strong>Hi</strong>" in html
    assert not any(part in html for part in ("<script", 'href="javascript', "<img"))


@pytest.mark.parametrize(
    "source",
    [
        "{% code value %}",
        "{% code_block %}{{ value }}{% endcode_block %}",
        "{% badge value %}",
        '{% empty_state "search" value value %}{{ value }}{% endempty_state %}',
    ],
)
def test_components_escape_what_they_are_given_once(source):
    html = render(source, "<b>")

    assert "&lt;b&gt;" in html
    assert "<b>" not in html


def test_a_date_is_that_of_the_installations_time_zone(settings):
    settings.TIME_ZONE = "Asia/Tokyo"

    assert "2 Mar 2020" in render("{{ value|ago }}", datetime(2020, 3, 1, 20, tzinfo=UTC))
