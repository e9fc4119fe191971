import pytest

from naturali.web.templatetags.ui import markdown

AS_WRITTEN = "shown as it was written"


def test_a_long_page_with_a_table_is_laid_out():
    text = "Refunds take **five** days.\n\n" * 1000 + "|Item|Price|\n|-|-|\n" + "|Lamp|12|\n" * 1000

    html = markdown(text)

    assert (html.count("<strong>"), html.count("<td>")) == (1000, 2000)


@pytest.mark.parametrize(
    "text",
    [
        "|a|b|\n|-|-|\n" + "|1|2|\n" * 30_000,
        ("|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x\n" * 250 + "\n") * 50,  # the parser fills in short rows
        "a" + "*" * 400_000,
        "&a" * 200_000,
        "[a]: https://example.com/" + "y" * 20_000 + "\n\n" + "[a] " * 1000,
    ],
    ids=["rows", "missing cells", "one run", "marks", "one long address"],
)
def test_too_much_formatting_is_shown_whole_as_text(text):
    html = markdown(f"{text}\n\n<b>The end</b>")

    assert AS_WRITTEN in html
    assert html.endswith("&lt;b&gt;The end&lt;/b&gt;</pre></div>")
    assert len(html) < 4 * len(text)
