import gzip
import io
import os
import socket
import stat
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.core.errors import AisquareError
from memory.core.textfiles import decode, decode_lossy, read, stream_lossy, write_atomic

TEXT = "# Rules\n\nUse pnpm — café, 日本語 🙂\n"
UNICODE = ["utf-8", "utf-16le", "utf-16be"]


def refusal(function, *arguments):
    with pytest.raises(AisquareError) as caught:
        function(*arguments)
    return caught.value


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [
        *((name, "\ufeff") for name in UNICODE),
        ("utf-8", ""),
    ],
)
def test_unicode_reads_clean_and_is_written_back_as_it_came(encoding, mark, newline):
    data = (mark + TEXT.replace("\n", newline)).encode(encoding)
    file = decode(data, "a.md")
    assert (file.text, file.encoding, file.newline) == (TEXT, encoding, newline)
    assert file.encode(file.text) == file.encode_verbatim(file.verbatim) == data
    assert decode_lossy(data) == stream_lossy(io.BytesIO(data)).read() == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café", "cp1252"),
        ("É", "cp1252"),
        ("Größe ändern", "cp1252"),
        ("¿Qué pasó, señor?", "cp1252"),
        ("It’s “done” – 5 €, 3 m³…", "cp1252"),
        ("naïve Müller in São Paulo, Århus", "cp1252"),
        ("Zażółć gęślą jaźń, proszę", "cp1250"),
        ("Příliš žluťoučký kůň", "cp1250"),
        ("Değişiklikleri göndermeden önce çalıştır", "cp1254"),
        ("Всегда запускайте тесты перед отправкой изменений.", "cp1251"),
        ("変更をコミットする前に、必ずテストを実行してください。", "cp932"),
        ("提交代码之前一定要先运行所有的测试，不要直接推送到主分支。", "gb18030"),
        ("변경 사항을 커밋하기 전에 항상 테스트를 실행하세요.", "cp949"),
    ],
)
def test_a_legacy_code_page_is_refused_with_the_line_and_the_fix(text, encoding):
    error = refusal(decode, f"# Notes\r\n{text}".encode(encoding), "a.md")
    assert (error.code, error.ref) == ("invalid_file", "a.md")
    assert error.message.startswith("a.md is not UTF-8 (line 2). Save it as UTF-8")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("text", [TEXT, "Use pnpm", "Всегда запускайте тесты\n"])
def test_utf32_and_unmarked_utf16_are_refused(text, encoding):
    assert "Save it as plain text in UTF-8" in refusal(decode, text.encode(encoding), "a").message


def test_a_stray_byte_is_refused_in_a_document_and_replaced_in_a_log():
    data = TEXT.encode() + b"it\x92s"
    assert "line 4" in refusal(decode, data, "a.md").message
    assert decode_lossy(data) == stream_lossy(io.BytesIO(data)).read() == TEXT + "it\ufffds"


def test_mixed_line_ends_are_written_as_the_commonest():
    assert decode(b"a\r\nb\nc\r\n", "a.md").encode("x\ny\r\n") == b"x\r\ny\r\n"


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"\0\1\2\3",
        b"abc\0def\n",
        b"\0" * 64,
        bytes(range(1, 256)),
        gzip.compress(TEXT.encode(), mtime=0),
        b"\xff\xfea",
    ],
)
def test_binary_data_is_refused_by_name(data):
    error = refusal(decode, data, "a.md")
    assert error.code == "invalid_file"
    assert error.message.startswith("a.md ")


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf"]), st.binary(max_size=40))
def test_any_bytes_give_clean_text_or_a_clear_error(mark, data):
    try:
        text = decode(mark + data, "a.md").text
    except AisquareError as error:
        assert error.code == "invalid_file"
    else:
        assert not set(text.encode()) & set(b"\0\r")


def test_missing_files_folders_and_large_files_are_told_apart(tmp_path):
    path = tmp_path / "a.md"
    error = refusal(read, path)
    assert (error.code, error.ref) == ("file_not_found", str(path))
    assert "folder" in refusal(read, tmp_path).message
    path.write_text("12345")
    assert read(path, 5).text == "12345"
    assert "limit of 4 bytes" in refusal(read, path, 4).message


def test_a_pipe_is_read_no_further_than_shows_it_too_large():
    reader, writer = os.pipe()
    os.write(writer, b"0123456789")
    os.close(writer)
    path = Path(f"/dev/fd/{reader}")
    assert "is a pipe" in refusal(read, path).message
    assert "limit of 4 bytes" in refusal(partial(read, may_wait=True), path, 4).message
    assert read(path, may_wait=True).text == "56789"
    os.close(reader)


def test_stdin_may_be_a_socket_and_nothing_heavy_is_imported():
    code = (
        "import sys, memory.core.textfiles as t; print(t.read(t.Path('/dev/stdin')).text,"
        "{'tempfile', 'shutil'} & set(sys.modules))"
    )
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"hello")
        ours.shutdown(socket.SHUT_WR)
        assert subprocess.check_output([sys.executable, "-c", code], stdin=theirs) == (
            b"hello set()\n"
        )


def test_a_new_file_is_private_and_an_old_one_keeps_its_mode(tmp_path):
    path = tmp_path / ("n" * 255)
    write_atomic(path, b"one")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.chmod(0o664)
    write_atomic(path, b"two")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"two", 0o664)


def test_a_link_stays_a_link_even_when_it_dangles(tmp_path):
    link = tmp_path / "CLAUDE.md"
    link.symlink_to("AGENTS.md")
    for data in (b"one", b"two"):
        write_atomic(link, data)
        assert link.is_symlink()
        assert (tmp_path / "AGENTS.md").read_bytes() == data


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    write_atomic(path, b"one")
    assert os.read(reader, 9) == b"one"
    os.close(reader)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner(tmp_path):
    path = tmp_path / "a"
    path.touch()
    os.chown(path, 1234, 5678)
    write_atomic(path, b"one")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write any file")
def test_a_read_only_file_is_not_replaced(tmp_path):
    path = tmp_path / "a"
    path.touch(0o444)
    with pytest.raises(PermissionError):
        write_atomic(path, b"one")


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_atomic(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
