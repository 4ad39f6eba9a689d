import pytest

from plsakit.corpus.readers import read
from plsakit.errors import InputError


def test_a_document_in_each_file(save, tmp_path):
    save("news/b.txt", "Das Café an der Straße ist schön\r\nund groß", "cp1252")
    save("a.md", "first, second\nthird, fourth", "utf-16")
    save("news/empty", "")
    save("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(99))
    save("labels.csv", "file,label\na.md,x\n")
    save(".git/config", "hidden")
    source = read(tmp_path)
    assert source.rows.rows() == [
        ("a.md", None, "first, second\nthird, fourth"),
        ("news/b.txt", "news", "Das Café an der Straße ist schön\nund groß"),
        ("news/empty", "news", ""),
    ]
    assert source.ids.to_list() == ["a.md", "news/b.txt", "news/empty"]
    assert source.notes == ("files that are not documents, left out: labels.csv, photo.png",)
    assert source.paths == tuple(tmp_path / name for name in source.ids)


def test_a_collection_gives_its_documents(save, tmp_path):
    save("corpus.jsonl", '{"_id": "d1", "title": "A title", "text": "the words"}\n')
    save("queries.jsonl", '{"_id": "q1", "text": "which words"}\n')
    save("qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\td1\t1\n")
    save("README.md", "About this set")
    assert read(tmp_path).texts.to_list() == ["A title\n\nthe words"]


def test_shards_are_read_in_turn(save, tmp_path):
    paths = [save("1.csv", "id,text\n1,good food\n"), save("2.csv", "Text;ID\nbad food;2\n")]
    for source in (tmp_path, paths):
        assert read(source).rows.rows() == [("1", "good food"), ("2", "bad food")]


def test_unrelated_tables_are_refused(save, tmp_path):
    save("a.csv", "id,text\n1,good food\n")
    save("b.csv", "id,name\n1,The Shop\n")
    with pytest.raises(InputError, match="different columns"):
        read(tmp_path)


def test_folders_without_text(save, tmp_path):
    with pytest.raises(InputError, match="holds no files"):
        read(tmp_path)
    save("a.pdf", "%PDF-1.4")
    with pytest.raises(InputError, match="no text files, only a.pdf"):
        read(tmp_path)
