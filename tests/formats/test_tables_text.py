"""CSV, TSV and edge lists as people save them."""

import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinlabel.errors import HinlabelError, InvalidDataError, TooLargeError
from hinlabel.formats import media
from hinlabel.formats.tables import delimited, link_columns
from tests.formats.tables import Reader

LINKS = [("p1", "Liu, Sijia", 1.5), ("007", "José", 1.0), ("p2", "NA", 2.0)]
CLEAN = 'paper,author,weight\np1,"Liu, Sijia",1.5\n007,José,\np2,NA,2\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("tables"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("weight,", "weight"),
        CLEAN.replace("José,", "José"),
        CLEAN.replace("é", "e\u0301").replace(" ", "\xa0"),
        CLEAN.replace("paper,author,weight", " Paper ID , AUTHORS , Weight (n) "),
        CLEAN.replace("paper,author", "Source,Target"),
        CLEAN.replace("paper,author", "document,user"),
        CLEAN.replace("paper,author", "Aufsatz,Verfasser"),
        CLEAN.replace("paper,author,weight\n", ""),
        "# " + CLEAN,
        "# made by hand, in March\n" + CLEAN,
        "Who wrote what\n" + CLEAN,
        "Who wrote what,,\n,,\n" + CLEAN + ",,\n  \n\n",
        "Exported,2024-01-01\nBy,me\n\n" + CLEAN,
        'paper, author, weight\np1 , "Liu, Sijia" , 1.5\n 007, José,\n\n"p2","NA","2"\n',
        'weight,note,author,paper\n1.5,"two\nlines","Liu, Sijia",p1\n,5" disk,José,007\n2,,NA,p2\n',
        ',doc,author,weight\n0,p1,"Liu, Sijia",1.5\n1,007,José,\n2,p2,NA,2\n',
        'author,doc,weight\n"Liu, Sijia",p1,1.5\nJosé,007,\nNA,p2,2\n',
        "paper;author;weight\np1;Liu, Sijia;1,5\n007;José;\np2;NA;2,0\n",
        "p1;Liu, Sijia;1,5\n007;José;\np2;NA;2,0\n",
        "sep=;\np1;Liu, Sijia;1,5\n007;José;\np2;NA;2\n",
        "paper\tauthor\tweight\np1\tLiu, Sijia\t1.5\n007\tJosé\t\np2\tNA\t2\n",
        "paper | author | weight\np1 | Liu, Sijia | 1.5\n007 | José |\np2 | NA | 2e0\n",
    ],
)
@pytest.mark.parametrize("media_type", [media.CSV, media.TSV, media.TEXT])
def test_variant_gives_the_clean_links(read, text, media_type):
    assert read.links(text, media_type) == LINKS


@pytest.mark.parametrize(
    ("text", "weight"),
    [
        ("paper,author,count\np1,a,3\n", 3),
        ("source,target,Value\np1,a,3\n", 3),
        ("counts,year,paper,author\n3,1999,p1,a\n", 3),
        ("paper,author,count,value,weight\np1,a,3,x,2\n", 2),
        ("paper,author,citation_count\np1,a,3\n", 1),
        ("paper,value\np1,a\n", 1),
        ("paper,value,count\np1,a,3\n", 3),
    ],
)
def test_count_or_value_is_the_weight_where_no_column_is_named_so(read, text, weight):
    assert read.links(text) == [("p1", "a", weight)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paper,author,count,value\np1,a,3,4\n", "'count', 'value' could be the weight"),
        ("paper,author,value\np1,a,high\n", r"row 1 \(line 2\), column 'value': 'high' is not a finite number"),
        ("paper,count,user\np1,3,a\n", "not clear where to find 'source' and 'target'"),
    ],
)
def test_unclear_count_or_value_is_refused(read, text, message):
    with pytest.raises(InvalidDataError, match=message):
        read.links(text)


@pytest.mark.parametrize("blank", " \t\x0b\x0c")
def test_ascii_blank_is_dropped_though_it_is_the_only_one_in_the_file(read, blank):
    assert read.links(f"paper,author\np1,a{blank}\np2,\x1fb\n") == [("p1", "a", 1), ("p2", "\x1fb", 1)]


def test_count_and_value_are_not_read_where_weights_are_not(read):
    assert read.links("paper,author,count,value\np1,a,3,x\n", with_weights=False) == [("p1", "a", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3 0.5\n",
        "# Nodes: 3, edges: 2; made from paper to author\n% more\n  1\t\t2 \n\n# half way\n2 \t3\t0.5\n",
        "# author paper links\n1 2\n2 3 0.5\n",
        "# author paper weight\n2 1\n3 2 0.5\n",
        "1 2\t1\n2 3\t0.5\n",
        "1 2 1,0\n2 3 0,5\n",
        "1 2 {}\n2 3 {'weight': 0.5}\n",
        "source target weight\n1 2 1\n2 3 .5\n",
        "% sym weighted\n1 2 1 1700000000\n2 3 0.5 1700000001\n",
    ],
)
def test_edge_list(read, text):
    assert read.links(text, media.TEXT) == [("1", "2", 1.0), ("2", "3", 0.5)]


def test_header_in_capitals_is_not_taken_for_acronyms(read):
    with pytest.raises(InvalidDataError, match="could be a header or data"):
        read.links("NR,ORT\np1,KDD\np2,KDD\np3,SIGIR\n")


def test_ids_stay_text(read):
    ids = ["x^", "007", "7", "7.0", "1e3", "NA", "null", "NaN", "#x", "-5", "'quoted'", "a;b|c", 'say "hi"']

    assert read.ids("id\n" + "\n".join(ids)) == ids
    assert read.links("#x,1\n#y,2\n") == [("#x", "1", 1.0), ("#y", "2", 1.0)]


@pytest.mark.parametrize(
    ("text", "n_links"),
    [
        ("1,2\n3,4\n", 2),
        ("a,b\nc,d\n", 2),
        ("alice,bob\n", 1),
        ("alice,bob\nbob,carol\n", 2),
        ("paper1,author1\n", 1),
        ("node1,node2\nnode2,node3\n", 2),
        ("root,1\n1,2\n1,3\n2,4\n", 4),
        ("p1,name\np2,graph\n", 2),
        ("node1,node2\n1,2\n", 1),
        ("FromNodeId,ToNodeId\nalice,bob\n", 1),
        ("u,v\n1,2\n2,3\n3,4\n", 3),
        ("gene,disease\n1,2\n2,3\n3,4\n", 3),
        ("paper,paper\n1,2\n", 1),
        ("citing,cited\n", 0),
    ],
)
def test_first_row_is_told_from_a_header(read, text, n_links):
    assert len(read.links(text, types=("paper", "paper"))) == n_links


@pytest.mark.parametrize(
    "text",
    [
        "KDD,Data Mining\nSIGIR,Retrieval\n",
        "Ang Li,vision\nBo Xu,theory\n",
        "ann,ml\nbob,db\ncy,ml\n",
        "ann,\nbob,db\ncy,db\n",
        "id,topic\nann,ml\nbob,db\n",
        "Name,Category\nann,ml\nbob,db\n",
        "Author Name,Research Area\nAng Li,Computer Vision\nBo Xu,Data Mining\n",
    ],
)
def test_labels_with_and_without_a_header(read, text):
    rows = [(row[0], row[1] or None) for row in csv.reader(io.StringIO(text))]
    has_header = rows[0][0] in ("id", "Name", "Author Name")

    assert read.labels(text) == rows[has_header:]


@pytest.mark.parametrize(
    "text", ["ann,ml\nbob,db\n", "Person,Fach\nAnn,Mathe\n", "0,1\nann,ml\n", "gene1,gene2\nTP53,BRCA1\n"]
)
def test_unclear_first_row_is_refused_until_the_caller_says(read, text):
    with pytest.raises(InvalidDataError, match=r"Line 1 .* could be a header or data. Pass `header=true`"):
        read.labels(text)

    assert len(read.labels(text, header=True)) == 1
    assert len(read.labels(text, header=False)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paper,author\np1,a\n\np2,Liu, Sijia\n", r"row 2 \(line 4\), 'p2,Liu, Sijia' has 3 cells where 2"),
        ("paper,author\np1\np2,Liu, Sijia\n", r"row 1 \(line 2\), 'p1' has 1 cell"),
        ("paper,author,note\np1,a,\np2,Liu, Sijia,\n", "row 2 .* has 4 cells where 3"),
        ("paper,author,weight\np1,Liu, Sijia\n", "row 1 .* column 'weight': 'Sijia'"),
        ("p1,a\np2,Liu, Sijia\n", "row 2 .* 'Sijia' is not a finite number"),
        ("p1,a,1,5\np2,b,2\n", "row 2 .* has 3 cells where 4"),
        ('paper,author\np1,"a\np2,b\np3,"c"\n', "line 2, the quote that opens"),
        ('paper,author,note\np1,a,"x\ny"\n,b,\n', r"row 2 \(line 4\), column 'paper': the value is empty"),
        ("paper,author\np1,a\npaper,author\n", "row 2 .* repeats the header"),
        ("p1,a\npaper,author\np2,b\n", "Line 2 looks like the header, but line 1"),
        ("p1,a\n\npaper,author\n\np2,b\n\np3,c\n", "Line 3 looks like the header, but line 1"),
        ("paper,weight\np1,2\n", "not clear where to find 'source' and 'target'"),
        ("doc,writer,paper\nd1,a,yes\n", "not clear where to find"),
        ("paper,author,author\np1,a,b\n", "more than one column 'author'"),
        ("p1,a;b\np2,c;d\n", "could be separated by ',' or ';'"),
        ("paper;author;weight\np1;a;1,234\n", "'1,234' has a decimal or a thousands mark"),
        ("paper;author;weight\np1;a;1,5\np2;a;1.234\n", "'1.234' has a decimal or a thousands mark"),
        ("paper;author;weight\np1;a;1,5\np2;a;2.5\n", "row 2 .* one decimal mark a file"),
        ("paper,author\np1,a\0\n", "row 1 .* NUL"),
        ("paper,author\np1," + "é" * 1001, "row 1 .* longer than 2,000 bytes"),
        ("```csv\npaper,author\np1,a\n```\n", "code fence"),
        (" \n\n", "empty"),
    ],
)
def test_bad_links_are_refused_with_the_cause(read, text, message):
    with pytest.raises(InvalidDataError, match=message):
        read.links(text)


@pytest.mark.parametrize(
    ("text", "media_type", "message"),
    [
        ("id,label\nLiu, Sijia,ml\n", media.CSV, "has 3 cells where 2"),
        ("id,label\nann,db\nbob;ml\n", media.CSV, "has 1 cell where 2"),
        ("id,name\na1,Ann\n", media.CSV, "not clear where to find 'id' and 'label'"),
        ("Liu, Sijia,ml\nLiu, Bo,ml\n", media.CSV, "no header, and line 1"),
        ("1 Machine Learning\n2 Data Mining\n", media.TEXT, "no header, and line 1"),
        ("My labels,\n\n1,ml\n", media.CSV, "could be a title or data"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(read, text, media_type, message):
    with pytest.raises(InvalidDataError, match=message):
        read.labels(text, media_type)


@pytest.mark.parametrize("header", ["id,name,label", "Author,year,Class", "name,year,area"])
def test_label_columns_are_found_by_name(read, header):
    assert read.labels(f"{header}\na1,x,ml\na2,y,\n") == [("a1", "ml"), ("a2", None)]


@pytest.mark.parametrize("top", ["id,kind", "Papers,\nid,kind", "key,type"])
def test_name_of_the_type_in_a_title_or_a_value_is_not_the_header(read, top):
    assert read.ids(f"{top}\np1,paper\np2,paper\n") == ["p1", "p2"]


@pytest.mark.parametrize(
    ("cells", "weights"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "1,234"], [1234.5, 1.234]),
        (["1\xa0234,5", "1e-3"], [1234.5, 0.001]),
        (["0,125", "1'000"], [0.125, 1000]),
        (["1.234", "3"], [1.234, 3]),
    ],
)
def test_numbers_follow_the_files_decimal_mark(read, cells, weights):
    text = "source;target;weight\n" + "".join(f"a;b;{cell}\n" for cell in cells)

    assert [link[2] for link in read.links(text)] == weights


def test_deletes_ignore_weights(read):
    assert read.links("source,target,weight\na,b,junk\n", with_weights=False) == [("a", "b", 1.0)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Title\npaper;author\np1;a\n", ["paper", "author"]),
        ("business,service\n0,1\n0,2\n1,2\n", ["business", "service"]),
        ("1,2\n", None),
        ("ann,bob\ncy,dee\n", None),
    ],
)
def test_link_columns(read, text, names):
    assert link_columns(read.upload(text)) == names


@pytest.mark.parametrize("charset", ["windows-1252", "utf-16", "utf-16-le", "utf-32"])
def test_other_charsets_must_be_named(read, charset):
    content = CLEAN.encode(charset)

    assert read.links(content, charset=charset) == LINKS
    with pytest.raises(InvalidDataError, match=r"not utf-8 text.*Pass `charset`"):
        read.links(content)


@pytest.mark.parametrize("charset", ["klingon", "hex", "a\0", "latin-1"])
def test_unknown_or_contradicted_charset_is_refused(read, charset):
    with pytest.raises(InvalidDataError, match="Pass `charset`"):
        read.links("\ufeff" + CLEAN, charset=charset)


def test_damaged_or_vast_gzip_is_refused(read):
    with pytest.raises(InvalidDataError, match="cut short"):
        read.links(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(TooLargeError, match="unpacks to over"):
        read.links(gzip.compress(CLEAN.encode() * 100), max_unpacked_bytes=1_000)


def test_rows_and_lines_are_counted_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "_TOP_CHARS", 30)
    monkeypatch.setattr(delimited, "BLOCK_CHARS", 50)
    text = "source,target,weight\n" + "".join(f'p{n},"two\nlines",{n}\n\n' for n in range(20))

    assert read.links(text) == [(f"p{n}", "two\nlines", n) for n in range(20)]
    with pytest.raises(InvalidDataError, match=r"row 21 \(line 62\)"):
        read.links(text + "a,b,-1\n")


CELLS = st.text('ab7é,;|\t "#\n\\', min_size=1, max_size=5).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@settings(max_examples=80)
def test_whatever_the_csv_module_writes_is_read_back(read, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("id", "label"), *rows])
    as_links = text.getvalue().replace("id", "source").replace("label", "target")

    assert read.links(as_links) == [(*row, 1.0) for row in rows]


PIECES = [
    *',,;|\t  \n\n\n\r""\'#%\0a1é.-\ufeff\xa0',
    "id",
    "label",
    "source",
    "target",
    "weight",
    "sep=",
    "vector",
    "{}",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from(["", "source,target\n", "id;label;attributes;vector\n", "1 2\n"]),
    st.sampled_from([media.CSV, media.TSV, media.TEXT]),
    st.sampled_from([None, True, False]),
)
@settings(max_examples=80)
def test_any_text_is_read_or_refused_with_our_own_error(read, text, top, media_type, header):
    for reader in (read.links, read.labels, read.objects):
        try:
            rows = reader(top + text, media_type, header=header)
        except HinlabelError:
            continue
        assert all(row[0] and row[0] == row[0].strip() for row in rows)
