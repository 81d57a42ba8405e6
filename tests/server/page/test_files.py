"""Reviewing a file."""

import io
import zipfile

import pytest
from playwright.sync_api import expect
from word_files import docx, run

from retone.files import ReadOptions, open_bytes

TABLE = b'n,title,body\n1,So cold,"The tea was cold, sadly."\n2,So rude,The waiter was rude.\n'


def column(user, name):
    return user.page.get_by_role("checkbox", name=name, exact=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "# Hi\n\n😀 So **cold**, `cold`.\n\nSo rude.\n".encode()),
        ("a.csv", b'n,body\n1,"So cold."\n2,So rude.\n'),
        ("a.docx", docx(f"<w:p>{run('So co')}{run('ld.')}</w:p><w:p>{run('So rude.')}</w:p>")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_comes_back_with_the_accepted_edits(phone, name, content):
    phone.open(name, content)
    expect(phone.verdict).to_have_text("Not rewritten yet")
    phone.rewrite()
    phone.press("Reject: rude to kind")
    if name == "a.docx":
        with open_bytes(phone.downloaded(), name, ReadOptions()) as table:
            assert [*table.texts("text")] == [("So warm.",), ("So rude.",)]
    else:
        assert phone.downloaded() == content.replace(b"cold", b"warm", 1)


def test_a_bullet_that_ends_in_code_is_downloaded_as_it_is_shown(user):
    user.open("a.md", b"- Run `make test`\n- So cold.\n")
    user.rewrite()
    user.sees("Could you run `make test`?", "So warm.")
    assert user.downloaded() == b"- Could you run `make test`?\n- So warm.\n"


def test_an_edit_that_the_file_cannot_hold_is_marked_when_it_is_made(user):
    content = "The café was bad and the crème was cold.\n".encode("cp1252")
    user.open("a.txt", content)
    expect(user.page.locator(".content .note")).to_have_text("Reading a.txt as Windows-1252.")
    user.rewrite()
    assert user.shown() == ["The café was bad and the crème was warm."]
    expect(user.cards.locator(".unplaced")).to_contain_text("Would break")
    expect(user.count).to_have_text("1 of 2 edits accepted")
    assert user.downloaded() == content.replace(b"cold", b"warm")


def test_a_download_that_fails_says_so_in_sight_until_one_succeeds(user):
    user.open("a.md", b"So cold.\n\n" * 30)
    user.rewrite()
    user.page.route("**/v1/export", lambda route: route.fulfill(status=429, json={"detail": "Too many."}), times=1)
    user.press("Download")
    expect(user.alert).to_be_in_viewport()
    user.cards.last.scroll_into_view_if_needed()
    expect(user.alert).to_be_in_viewport()
    user.downloaded()
    expect(user.alert).to_have_count(0)


@pytest.mark.parametrize("content", [b"1,The tea was cold.\n2,So rude.\n", b"The tea was cold.\nSo rude.\n"])
def test_a_table_with_no_header_has_every_row_reviewed_unless_its_user_says_otherwise(user, content):
    user.open("a.csv", content)
    user.rewrite()
    user.sees("The tea was warm.", "So kind.")
    assert user.downloaded() == content.replace(b"cold", b"warm").replace(b"rude", b"kind")
    user.use(column(user, "The first row is a header"))
    user.sees("So kind.")
    assert user.downloaded() == content.replace(b"rude", b"kind")


def test_several_columns_are_reviewed_and_a_change_of_columns_loses_no_choice(user):
    user.open("a.csv", TABLE)
    user.rewrite()
    user.press("Reject: rude to kind")
    user.use(column(user, "title"))
    user.press("Go on")
    user.sees("So warm", "The tea was warm, sadly.", "So kind", "The waiter was rude.")
    assert user.copied() == "So warm\tThe tea was warm, sadly.\nSo kind\tThe waiter was rude."
    assert user.downloaded() == TABLE.replace(b"cold", b"warm").replace(b"So rude", b"So kind")
    user.use(column(user, "body"))
    user.sees("So warm", "So kind")
    user.use(column(user, "body"))
    user.sees("So warm", "The tea was warm, sadly.", "So kind", "The waiter was rude.")


@pytest.mark.parametrize(
    ("header", "other"), [(b"note,note", "note"), (b"text,text", "text_2"), (b",note", "Column 1")]
)
def test_columns_may_share_a_name_or_have_none(user, header, other):
    user.open("a.csv", header + b"\nSo cold.,The waiter was rude.\n")
    user.use(column(user, other))
    user.sees("So cold.", "The waiter was rude.")
    user.rewrite()
    assert user.downloaded() == header + b"\nSo warm.,The waiter was kind.\n"


def test_a_ragged_row_is_named_and_left_while_the_others_are_reviewed(phone):
    phone.open("a.csv", content := b"n,text\n1,So cold.\n2,So rude,and,slow\n3,Too cold.\n")
    phone.rewrite()
    expect(phone.page.locator(".content .note")).to_contain_text("a.csv, line 3")
    expect(phone.verdict).to_have_text("Not all polite")
    assert phone.downloaded() == content.replace(b"cold", b"warm")


def test_opening_and_closing_files_loses_no_review(user):
    user.rewrite("The tea was cold.")
    user.open("a.md", content := b"So cold and rude.")
    user.rewrite()
    user.press("Reject: cold to warm")
    user.drop("header", a=content)
    expect(user.heard).to_have_text("a.md is open.")
    user.sees("So cold and kind.")
    user.open("b.md", b"Hello.")
    user.press("Undo opening b.md")
    user.sees("So cold and kind.")
    user.press("Close")
    user.sees("The tea was warm.")
    user.page.reload()
    user.press("Undo closing a.md")
    assert user.downloaded() == b"So cold and kind."


def test_files_dropped_anywhere_are_taken_and_a_second_one_is_named(phone):
    phone.page.get_by_role("link", name="Sampler").click()
    assert phone.drop("body", a=b"Hello.", b=b"Bye.")
    phone.sees("Hello.")
    expect(phone.alert).to_contain_text("b.md was not opened")
    phone.press("Dismiss")
    expect(phone.alert).to_have_count(0)


def test_a_file_that_is_refused_is_explained_with_no_flag_and_changes_nothing(phone):
    phone.rewrite("So cold.")
    phone.drop("header", a=b"\0\1\2" * 50)
    expect(phone.alert.locator("span")).to_have_text("a.md does not look like text.")
    phone.sees("So warm.")


def test_a_file_too_large_for_a_reload_keeps_its_choices_when_it_is_opened_again(phone):
    file = io.BytesIO(docx(f"<w:p>{run('So cold and rude.')}</w:p>"))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("word/media/large.png", "x" * 100_000)
    phone.page.evaluate("sessionStorage.setItem('filler', 'x'.repeat(5 * 2 ** 20 - 50_000))")  # Chromium's quota
    phone.open("a.docx", content := file.getvalue())
    phone.rewrite()
    phone.press("Reject: cold to warm")
    phone.page.reload()
    phone.press("Download")
    expect(phone.alert).to_contain_text("Open it again")
    phone.open("a.docx", content)
    expect(phone.alert).to_have_count(0)
    with open_bytes(phone.downloaded(), "a.docx", ReadOptions()) as table:
        assert [*table.texts("text")] == [("So cold and kind.",)]
