import bz2
import gzip
import io
import lzma
import random
import zipfile

import pytest

from plsakit.corpus.readers import ReadOptions, limits, read, read_text
from plsakit.errors import InputError

CSV = "id,text\n1,good café\n2,bad food\n"


def zipped(data, names=("a.csv",)):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return out.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_files(save, suffix):
    packed = PACKERS[suffix](CSV.encode("utf-16"))
    assert read(save(f"a.csv.{suffix}", packed)).texts.to_list() == ["good café", "bad food"]
    with pytest.raises(InputError, match="damaged or cut short"):
        read(save(f"b.csv.{suffix}", packed[:-12]))


@pytest.mark.parametrize("suffix", PACKERS)
def test_bombs_are_refused(save, small_blocks, monkeypatch, suffix):
    monkeypatch.setattr(limits.check_expansion, "__defaults__", (100_000,))
    with pytest.raises(InputError, match="expands to over 200 times"):
        read(save(f"a.txt.{suffix}", PACKERS[suffix](b"a b\n" * 200_000)))
    assert len(read(save(f"b.txt.{suffix}", PACKERS[suffix](b"a b\n" * 20_000)))) == 20_000


@pytest.mark.parametrize(
    "content", [random.Random(0).randbytes(5000), bytes(5000), b"%PDF-1.4\n1 0 obj\n", b"\x89PNG\r\n\x1a\n" + bytes(40)]
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.jsonl"])
def test_binary_files_are_refused(save, name, content):
    with pytest.raises(InputError, match="is binary"):
        read(save(name, content))


def test_an_archive_of_several_files_is_refused(save):
    with pytest.raises(InputError, match="archive of 2 files"):
        read(save("a.zip", zipped(CSV, ["a.csv", "b.csv"])))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "It’s £5 at the café"),
        ("cp1251", "Это очень хороший товар, спасибо"),
        ("cp1250", "Zażółć gęślą jaźń, bardzo dobry produkt"),
        ("gbk", "这个商品非常好，我很喜欢"),
        ("cp932", "この商品はとても良いと思います"),
    ],
)
def test_the_encoding_may_show_only_late(save, small_blocks, encoding, text):
    assert read(save("a.txt", "plain words\n" * 30_000 + text, encoding)).texts[-1] == text


def test_mixed_encodings_are_refused_by_line(save):
    with pytest.raises(InputError, match="line 21: the text is not valid utf-8"):
        read(save("a.txt", "très bon café\n".encode() * 20 + "café noir\n".encode("cp1252")))


def test_read_text_gives_plain_line_ends(save):
    assert read_text(save("a.txt", "é\r\nb\rc\n", "utf-8-sig")) == "é\nb\nc\n"


@pytest.mark.parametrize("content", [CSV, '{"text": "good café"}\n{"text": "bad food"}\n', "good café\nbad food\n"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    source = read("-")
    assert (source.texts.to_list(), source.name) == (["good café", "bad food"], "standard input")


@pytest.mark.parametrize("cell", ["word " * 4000, '"' + "word\n" * 4000 + '"'])
def test_long_cells_are_read_up_to_the_limit(save, small_blocks, monkeypatch, cell):
    path = save("a.csv", f"id,text\n1,{cell}\n2,bad food\n")
    assert read(path).texts.to_list() == [cell.strip('"'), "bad food"]
    monkeypatch.setattr(limits, "ROW_BYTES", 5000)
    with pytest.raises(InputError, match="line 2: a row or record runs past the limit"):
        read(path)


@pytest.mark.parametrize(("content", "message"), [(None, "No such file"), ("", "no rows"), ("id,text\n", "no rows")])
def test_missing_and_empty_files(save, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv" if content is None else save("a.csv", content))


@pytest.mark.parametrize(
    "options", [{"encoding": "nope"}, {"encoding": "hex"}, {"separator": "::"}, {"format": "pdf"}, {"count": "n"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ReadOptions(**options)
