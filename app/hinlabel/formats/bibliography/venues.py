"""One id for all editions of a venue: a conference's acronym, or else the name without its edition."""

import re

_MAX_LENGTH = 500

_YEAR = r"(?:(?<!\d)(?:19|20)\d\d(?!\d)|['’‘`] ?\d\d(?!\d))"
_ORDINAL = (
    r"\b(?:\d+ ?(?:st|nd|rd|th)|(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[- ]?)?"
    r"(?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|[a-z]+teen|[a-z]+tie)th))\b"
)
_MONTH = (
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\b"
)
_PROCEEDINGS = r"^(?:in:? )?proc(?:eedings\b|\.|\b)(?: of)?(?: the\b)?|\b(?:conference )?proceedings\b"
# Publishers, sponsors, series and countries look like a conference's acronym, and are not.
_NOT_VENUES = r"\b(?:ACM|IEEE|CVF|RSJ|IFIP|SIAM|WIC|PMLR|LNCS|LNAI|CCIS|CEUR|LIPIcs|USA|UAE|[IVX]+)\b"

_EVENT = re.compile(
    r"\b(?:conference|conf\.|symposium|workshops?|congress|meeting|colloquium)(?!s? series|s? proceedings$)", re.I
)
_EDITION = re.compile(rf"{_YEAR}|{_ORDINAL}|\bannual\b(?! meeting)|{_PROCEEDINGS}", re.I)
_AROUND_ACRONYM = re.compile(rf"(?i:{_EDITION.pattern}|\b(?:international|conference|the)\b)|{_NOT_VENUES}|[ -]\d\d$")
_ACRONYM = re.compile(r"(?=(?:[^A-Z]*[A-Z]){2})[A-Za-z][A-Za-z0-9&+@-]{1,19}")
_PARTS = re.compile(r"[,:;()]|\. (?=\w{3})(?<!Proc\. )| [-–—] ")
_VOLUME = re.compile(r"[,:-]? ?\b(?:vol(?:ume|s)?|parts?|pts?)\b\.? ?(?:\d+|[IVX]+)\b.*|,? \d+$", re.I)

_SMALL_WORDS = "a an and as at by for from in of on the to with de del der des di du et für la las le los und y"
_PUBLISHERS = "AAAI ACM ACS AIAA AIP APL ASME EMBO IEE IEEE IEICE IET IFAC IFIP IOP ISPRS JAMA SIAM SPIE DNA RNA AI"
_SPELLINGS = {
    word.lower(): word
    for word in f"{_SMALL_WORDS} {_PUBLISHERS} PLoS PeerJ eLife eBooks npj arXiv bioRxiv medRxiv".split()
}


def venue_id(name: str, event: str = "", *, in_capitals: bool = False) -> str:
    """The id of the venue published as `name`, held as `event`. It depends on no other record.

    `in_capitals` says that the source writes every name so, which makes "NATURE" a word and not an acronym.
    """
    name, event = name[:_MAX_LENGTH], event[:_MAX_LENGTH]
    if re.match(r"arxiv\b", name, re.I):
        return "arXiv"
    if not _is_event(name):
        found = _acronym(event) if _is_event(event) else None
        bare = None if in_capitals else _bare_acronym(name)
        return found or bare or _full_name(event if _EVENT.search(event) or not name else name)
    return _acronym(name) or (_acronym(event) if _is_event(event) else None) or _full_name(name)


def _is_event(name: str) -> bool:
    return bool(_EVENT.search(name) or re.search(_YEAR, name))


def _bare_acronym(name: str) -> str | None:
    """From "ICML", "ECML/PKDD (1)" or "Proc. of ACL", but not from "PLOS ONE" or "SCIENTOMETRICS"."""
    name = re.sub(r" ?\(.*", "", name)
    found = _as_acronym(name) if re.search(r"[A-Z][^ ]*[A-Z]", name) else None
    if not found or found.lower() in _SPELLINGS or (" " in found and "/" not in name and not _is_initials(found)):
        return None
    if not found.isupper() and re.search(_NOT_VENUES, name):
        return None
    return None if found.isupper() and found.isalpha() and len(found) > 7 else found


def _is_initials(text: str) -> bool:
    """Whether the words have too few vowels to be read as words."""
    return text.isupper() and len(re.findall("[AEIOUY]", text)) <= 1


def _acronym(name: str) -> str | None:
    """The acronym that stands with a year, else one that stands alone, else one that names the conference."""
    parts = [part.strip() for part in _PARTS.split(name)]
    dated = [part for part in parts if re.search(_YEAR, part) and not re.search(_MONTH, part, re.I)]
    alone = [parts[0], *re.findall(r"\(([^()]*)\)", name)]
    if not name.isupper():
        alone += [part for part in parts if len(part) > 3]
    for part in dated + alone:
        if (found := _as_acronym(part)) and not (name.isupper() and _is_words(found, part)):
            return found
    if word := re.fullmatch(rf"([A-Z][a-z]+) ?{_YEAR}", _EDITION.sub(_keep_year, parts[0]).strip()):
        return None if _EVENT.match(word[1]) else word[1].upper()
    return _acronym_within(name)


def _keep_year(edition: re.Match[str]) -> str:
    return edition[0] if re.fullmatch(_YEAR, edition[0]) else ""


def _as_acronym(part: str) -> str | None:
    """What is left of `part` without its edition, if that is one or two acronyms."""
    words = [word.strip("-.") for word in re.split(r"[ /]+", _AROUND_ACRONYM.sub(" ", part)) if word.strip("-.")]
    satellite = [words.pop().title().rstrip("s") + "s"] if words and re.fullmatch("(?i)workshops?", words[-1]) else []
    if 1 <= len(words) <= 2 and all(_ACRONYM.fullmatch(word) and not _EVENT.match(word) for word in words):
        return " ".join(words + satellite)
    return None


def _is_words(found: str, part: str) -> bool:
    """Among capitals, "COMPUTER VISION" and "THE WEB CONFERENCE" only look like acronyms."""
    return (" " in found and (len(found) > 9 or not re.search(_YEAR, part))) or "CONFERENCE" in part


def _acronym_within(name: str) -> str | None:
    """From "AAAI Conference on ...". A special interest group runs several, and names only the one that it spells."""
    bare = " ".join(re.sub(rf"{_NOT_VENUES}|{_YEAR}|(?i:international|annual)", "", name).split())
    match = re.search(r"(?:^| )([A-Z][A-Za-z]*[A-Z]) (?i:conference on) ([^,:(]+)", bare)
    if not match or (name.isupper() and not match[1].startswith("SIG") and match[1].lower() not in _SPELLINGS):
        return None
    initials = iter(word[0] for word in match[2].upper().split())
    return match[1] if not match[1].startswith("SIG") or all(letter in initials for letter in match[1][3:]) else None


def _full_name(written: str) -> str:
    name = _VOLUME.sub("", re.sub(r" ?\([^()]*\)| : .*", "", written))
    if event := _EVENT.search(name):
        name = re.sub(r"\bIEEE/\w+", "IEEE", name)
        if re.search(rf"{_MONTH}\.? \d|\d {_MONTH}", name, re.I):
            name = name[: event.end()] + name[event.end() :].partition(",")[0]
        main = name.partition(": ")[0]
        name = _EDITION.sub("", _VOLUME.sub("", main) if main.count(" ") > 2 else name)
    else:
        name = re.sub(rf"^{_YEAR} | {_YEAR}$", "", name)
    name = re.sub(r"(?i)^(?:the|on) ", "", " ".join(name.replace(" & ", " and ").split()).strip(" ,:;-–"))
    name = re.sub(r" (?=[,:])", "", name).rstrip(" ,:;-–." if event else "")
    return _title_case(name or written, in_capitals=written.isupper())


def _title_case(name: str, *, in_capitals: bool) -> str:
    """Sources capitalise differently. A word keeps its inner capitals unless the whole name is in capitals."""

    def spell(match: re.Match[str]) -> str:
        word, lower = match[0], match[0].lower()
        if lower in _SPELLINGS and not (lower in _SMALL_WORDS.split() and _is_edge(name, match)):
            return _SPELLINGS[lower]
        if lower == "one" and name.lower().startswith("plos"):
            return "ONE"
        if in_capitals:
            return word if re.fullmatch("[^AEIOUY]+", word) and word.isascii() else word.capitalize()
        return word[0].upper() + word[1:]

    return re.sub(r"[^\W\d_]+(?:['’][^\W\d_]+)?", spell, name)


def _is_edge(name: str, word: re.Match[str]) -> bool:
    """Whether the word begins or ends the name or its subtitle, where even a small word has a capital."""
    begins = re.search(r"(?:^|: )\w+$|, (?:an?|the)$", name[: word.end()].lower())
    return bool(begins) or name[word.end() : word.end() + 1] in ("", ":")
