import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hinlabel.formats.bibliography.authors import author_ids
from hinlabel.formats.bibliography.latex import to_unicode
from hinlabel.formats.bibliography.venues import venue_id

AUTHORS = {
    "L. N. Wilson": ["Wilson, L.N.", "Wilson LN", "WILSON, LN", "L N Wilson", "Wilson L.N.", "LN Wilson"],
    "Wei Wang": ["Wang, Wei", "WANG, WEI", "WEI WANG", "Wei WANG", "Wang,Wei"],
    "S.-J. Wu": ["Wu S.-J.", "Wu, S-J", "Wu, S.-J."],
    "Jan van der Berg": ["van der Berg, Jan"],
    "John Smith Jr.": ["Smith, Jr., John", "Smith, John, Jr.", "John Smith Jr", "John Smith, Jr.", "Smith Jr., John"],
    "I. V. Ivanov": ["Ivanov IV", "Ivanov, IV"],
    "Ann C. O'Neil": ["Ann C O’Neil", "O'Neil, Ann C", "O'NEIL, ANN C."],
    "Jean Dupont": ["DUPONT, Jean", "Jean DUPONT"],
}

VENUES = {
    "KDD": [
        "KDD '19: Proceedings of the 25th ACM SIGKDD International Conference on Knowledge Discovery & Data Mining",
        "KDD'18: PROCEEDINGS OF THE 24TH ACM SIGKDD INTERNATIONAL CONFERENCE ON KNOWLEDGE DISCOVERY",
        "Proc. of KDD",
    ],
    "SIGIR": [
        "Proceedings of the 42nd international ACM SIGIR conference on research in information retrieval",
        "PROCEEDINGS OF THE 41ST INTERNATIONAL ACM SIGIR CONFERENCE ON INFORMATION RETRIEVAL (SIGIR '18)",
        "SIGIR 2017 - Proceedings of the 40th International ACM SIGIR Conference",
    ],
    "SIGMOD": ["SIGMOD Conference", "Proceedings of the ACM SIGMOD International Conference on Management of Data"],
    "ICDM": [
        "Fifth IEEE International Conference on Data Mining (ICDM'05)",
        "Data Mining, 2008. ICDM'08. Eighth IEEE International Conference on",
        "Proceedings - IEEE International Conference on Data Mining, ICDM",
        "2019 IEEE International Conference on Data Mining (ICDM)",
    ],
    "ECCV": ["Computer Vision – ECCV 2018: 15th European Conference, Munich", "COMPUTER VISION - ECCV 2016, PT I"],
    "AAAI": ["Thirty-First AAAI conference on artificial intelligence", "THIRTIETH AAAI CONFERENCE ON AI"],
    "IJCAI": ["Proceedings of the Twenty-Eighth International Joint Conference on AI, IJCAI-19", "IJCAI (1)"],
    "ECML PKDD": ["ECML/PKDD (2)", "Machine Learning - European Conference, ECML PKDD 2010, Barcelona, Spain"],
    "International Conference on Machine Learning": [
        "Proceedings of the 36th International Conference on Machine Learning",
        "INTERNATIONAL CONFERENCE ON MACHINE LEARNING, VOL 97",
        "Proceedings of the Ninth international conference on machine learning, Aberdeen, UK, July 1-3, 1992",
    ],
    "Advances in Neural Information Processing Systems": [
        "Advances in neural information processing systems 32",
        "Advances in Neural Information Processing Systems 27: Annual Conference 2014, December 8-13 2014, Montreal",
    ],
    "IEEE Transactions on Knowledge and Data Engineering": ["IEEE TRANSACTIONS ON KNOWLEDGE & DATA ENGINEERING"],
    "ACM Computing Surveys": ["ACM computing surveys (CSUR)"],
    "ACM SIGPLAN Conference on Functional Programming": ["24th ACM SIGPLAN Conference on Functional Programming"],
    "PLoS ONE": ["PLOS ONE", "PloS one"],
    "arXiv": ["arXiv preprint arXiv:1609.02907"],
    "Proceedings of the IEEE": ["PROCEEDINGS OF THE IEEE"],
    "Physical Review A": ["Physical review A"],
    "Annual Review of Sociology": [],
    "IOP Conference Series: Earth and Environmental Science": [],
    "CVPR Workshops": ["IEEE Conference on Computer Vision Workshops, CVPR Workshops 2019, Long Beach, CA, USA"],
}


@pytest.mark.parametrize("id", AUTHORS)
def test_spellings_of_a_name_are_one_author(id):
    assert set(author_ids(pl.Series([id, *AUTHORS[id]]))) == {id}


def test_placeholders_are_no_authors():
    assert author_ids(pl.Series(["others", "et al.", "[No author name available]", ""])).is_null().all()


@pytest.mark.parametrize("id", VENUES)
def test_editions_and_spellings_are_one_venue(id):
    assert {venue_id(name) for name in [id, *VENUES[id]]} == {id}


def test_the_conference_wins_over_the_series_that_prints_it():
    assert venue_id("Lecture Notes in Computer Science", "9th Conference on Systems Biology, CMSB 2011") == "CMSB"
    assert venue_id("Proceedings of the 2019 International Conference on Management of Data", "SIGMOD '19") == "SIGMOD"
    assert venue_id("Graph Drawing", "LNCS") == "Graph Drawing"


def test_a_word_in_capitals_is_an_acronym_unless_the_source_writes_everything_so():
    assert (venue_id("JMLR"), venue_id("NATURE", in_capitals=True)) == ("JMLR", "Nature")


@given(st.lists(st.sampled_from(" ".join(name for names in VENUES.values() for name in names).split()) | st.text()))
def test_any_text_has_a_venue_id(words):
    name = " ".join(["Venue", *words])

    assert venue_id(name).strip()


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"M{\"u}ller M\"{u}ller M\"uller {M\"{u}ller}", "Müller Müller Müller Müller"),
        (
            r"Garc{\'{\i}}a Garc\'\i a Fran\c cois Wei\ss{} {\L}ukasz Erd\H{o}s",
            "García García François Weiß Łukasz Erdős",
        ),
        (r"\emph{Fast} {$\alpha$}-trees \& 50\% of {\em all}", "Fast α-trees & 50% of all"),
        (r"\mysystem{Go}: 1--2~days in \LaTeX", "Go: 1–2 days in LaTeX"),
        (r"\url{a.org} costs 5% or \$3", "a.org costs 5% or $3"),
    ],
)
def test_latex_becomes_unicode(latex, text):
    assert to_unicode(pl.Series([latex])).item() == text
