from naturali.core.diffs import Line, diff_text, mark_own_words


def changed(lines, change):
    return [line.text for line in lines if line.change == change]


def test_scattered_edits_of_a_long_page_are_shown_one_by_one():
    old = [f"Line {number}" for number in range(10_000)]
    new = [f"Edit {number}" if number % 200 == 0 else line for number, line in enumerate(old)]

    lines = diff_text("\n".join(old), "\n".join(new))

    assert (changed(lines, "removed"), changed(lines, "added")) == (old[::200], new[::200])


def test_too_many_edits_to_align_are_shown_as_wider_ones():
    old = [f"Line {number}" for number in range(20_000)]
    new = [f"Edit {number}" if number % 2 else line for number, line in enumerate(old)]

    lines = diff_text("\n".join(old), "\n".join(new))

    assert [line.text for line in lines if line.change != "added"] == old
    assert [line.text for line in lines if line.change != "removed"] == new
    assert len(changed(lines, "removed")) > 10_000


def test_one_edit_among_lines_that_repeat_is_still_found():
    old = [str(number % 150) for number in range(60_000)]
    new = [*old[:30_000], "New", *old[30_000:]]

    assert [line for line in diff_text("\n".join(old), "\n".join(new)) if line.change] == [
        Line("added", "New")
    ]


def test_one_word_among_words_that_repeat_is_marked():
    half = "a b " * 2500

    pieces = mark_own_words(f"{half}new {half}", half * 2)

    assert [piece.text for piece in pieces if piece.is_marked] == ["new"]
