import pytest

from plsakit.corpus.readers import ReadOptions, read
from plsakit.errors import InputError

SMART = """.I 001
.T
A title
.B
CACM 1958
.A
Perlis, A.
.W\x20
The abstract
.5 of it
.X
100\t5\t1
.I 2
.T
A title alone
.I 3
.I 0
"""
TREC = """<DOC>
<DOCNO> AP-1 </DOCNO><FILEID>noise</FILEID>
<HEAD>A headline</HEAD>
<TEXT><P>First part</P>
<P>where 1 < 2</P></TEXT>
<TEXT>Second part</TEXT>
</DOC><doc><docno>AP-2</docno>Untagged words</doc>
"""
TOPICS = """<top>
<num> Number: 051
<title> Topic: Airbus subsidies
<desc> Description:
Government help to Airbus.
</top>
<top><num>302</num><title>Polio</title></top>
"""


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_smart(save, end):
    source = read(save("X.ALL", SMART.replace("\n", end)))
    assert source.ids.to_list() == ["001", "2", "3"]
    assert source.texts.to_list() == ["A title\n\nThe abstract\n.5 of it\n\nPerlis, A.", "A title alone", ""]


def test_trec_documents(save):
    source = read(save("ap.txt", TREC))
    assert source.ids.to_list() == ["AP-1", "AP-2"]
    assert source.texts.to_list() == ["A headline\n\nFirst part\nwhere 1 < 2\nSecond part", "Untagged words"]


def test_trec_topics(save):
    path = save("topics.51", TOPICS)
    assert (read(path).ids.to_list(), read(path).texts.to_list()) == (["51", "302"], ["Airbus subsidies", "Polio"])
    assert read(path, ReadOptions(text="desc")).texts.to_list() == ["Government help to Airbus.", ""]
    source = read(save("t.xml", '<topics>\n<topic number="7"><query>virus origin</query></topic></topics>'))
    assert (source.ids.to_list(), source.texts.to_list()) == (["7"], ["virus origin"])


@pytest.mark.parametrize("name", ["smart", "trec"])
def test_a_file_without_records_is_refused(save, name):
    with pytest.raises(InputError, match="has no record"):
        read(save("a.txt", "plain words\n"), ReadOptions(format=name))
