import pytest

from plsakit.corpus.readers import counts, stream


@pytest.fixture
def save(tmp_path):
    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Put block boundaries inside small files."""
    monkeypatch.setattr(stream, "BLOCK_BYTES", 997)
    monkeypatch.setattr(counts, "BUCKET_ENTRIES", 50)
    monkeypatch.setattr("plsakit.corpus.readers.delimited._SAMPLE_BYTES", 1000)
    monkeypatch.setattr("plsakit.corpus.readers.parquet.BLOCK_BYTES", 997)


@pytest.fixture
def reviews():
    """Rows of id, stars and text, with every character that troubles a CSV reader."""
    texts = [
        "The café was lovely, and the staff were kind",
        'They called it "fresh"; it was not',
        "Two lines:\nthe soup was cold\r\nand it’s £5",
        "'Tis a fine place for a long lunch",
        "Slow service | but worth the wait",
    ]
    return [[f"{number:05}", str(number % 5 + 1), f"{texts[number % 5]} on visit {number}"] for number in range(60)]
