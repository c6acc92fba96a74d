import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from grader.core.text import UNKNOWN, Decoded, decode

WORDS = ["Pérez", "Muñoz", "Ángel", "Ñ", "í", "ÚNICA", "¿Qué?", "¡Sí!", "pingüino", "“así”", "3º", "5 €", "–"]
ANY_TEXT = st.text().filter(lambda text: not text.startswith("\ufeff"))


@seed(1)
@settings(max_examples=500, deadline=None)
@given(ANY_TEXT, st.sampled_from([1, 300]), st.sampled_from(["utf-8", "utf-8-sig"]))
@example("# coding: cp1252\nε ∈ ≥ → \U0001d447\u200b", 1, "utf-8")
@example("+/v8 Ã©", 1, "utf-8")
@example("", 1, "utf-8-sig")
def test_utf_8_comes_back_unchanged(text, repeats, encoding):
    assert decode((text * repeats).encode(encoding)) == Decoded(text * repeats, "")


@seed(1)
@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6), st.sampled_from([" ", ";", ",8.5\r\n"]))
def test_short_spanish_from_windows_is_right(words, separator):
    text = separator.join(words)
    assert decode(text.encode("cp1252")) == Decoded(text, "Windows-1252")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_known_by_its_mark(encoding):
    assert decode("\ufeffid\tPérez".encode(encoding)) == Decoded("id\tPérez", "UTF-16")


def test_one_accent_at_the_end_of_a_long_file_is_seen():
    text = "012345;8;8\n" * 10_000 + "Pérez"
    assert decode(text.encode("cp1252")).text == text


def test_bytes_in_no_known_encoding_are_said_to_be():
    assert decode(b"a\x81") == Decoded("a\ufffd", UNKNOWN)
