import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wcs_ingest.sources.wikitext import Wikitext, is_disambiguation

READER = Wikitext("Kategorie", "Datei")


def lead(text):
    return READER.lead(READER.without_comments(text), 200)


@pytest.mark.parametrize(
    ("markup", "prose"),
    [
        ("'''Tea''' is a [[drink]] of [[Camellia|tea leaves]].", "Tea is a drink of tea leaves."),
        ("{{Infobox\n| a = {{b|{{c}}}}\n|}}\nText.", "Text."),
        ('A.<ref name="x">{{cite|b}} c</ref> B.<ref name="x" /> C.', "A. B. C."),
        ("A\n{| class=x\n|-\n| {{y|}} \n{|\n| inner\n|}\n| cell\n|}\nB", "A B"),
        ("[[Datei:A.jpg|thumb|A [[cat]] sits]]Text", "Text"),
        ("[[Bild:A.jpg|mini|An alias of the namespace]]Text", "Text"),
        ("<gallery>\nA.jpg|Caption\n</gallery>Text", "Text"),
        ("R&amp;D&nbsp;in &#1044; AT&T &bogus;", "R&D in Д AT&T &bogus;"),
        ("A <!-- {{ not seen -->B<br/>C<small>D</small>", "A B CD"),
        ("== History ==\n* One\n# Two\n__TOC__", "One Two"),
        ("Ada ({{IPA|x}}; born 1815) ({{lang-x|y}}), wrote.", "Ada (born 1815), wrote."),
        ("{{convert|5|to|8|km|mi}} of {{lang|fr|[[Rue|rue]]}}", "5 to 8 km of rue"),
        ("[https://example.org A site] https://example.org", "A site"),
        ("Text[[de:Text]][[Kategorie:A]] [[Star Trek: Voyager]]", "Text Star Trek: Voyager"),
        ("{{never closed\nText", "never closed Text"),
    ],
)
def test_lead_is_clean_prose(markup, prose):
    assert lead(markup) == prose


def test_categories_are_the_links_that_count():
    text = READER.without_comments(
        "[[Kategorie:Tee|Sort key]] [[category: green_tea ]] [[:Kategorie:Mentioned]]"
        "<!-- [[Kategorie:Comment]] --> <nowiki>[[Kategorie:Literal]]</nowiki> <nowiki/>"
        "<pre>[[Kategorie:Code]]</pre> [[Kategorie:{{PAGENAME}}]] [[Category:R&amp;B]]"
    )
    assert READER.categories(text) == ["Tee", "Green tea", "R&B"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{Disambiguation|geo}}", True),
        ("{{school disambiguation}}", True),
        ("{{Begriffsklärung}}", True),
        ("{{Disambiguation needed|date=May}}", False),
        ("{{italic disambiguation}}", False),
        ("{{other uses|Tea (disambiguation)}}", False),
    ],
)
def test_disambiguation_pages_are_known_by_their_template(text, expected):
    assert is_disambiguation("Tea", text) == expected


@pytest.mark.parametrize(
    "piece",
    [
        *("{{", "{{a|", "[[", "[[a|", "[[File:", "[[Category:", "{|\n", "<ref>", "<ref ", "<b>"),
        *("<!--", "<nowiki>", "<nowiki ", "[http://a ", "''", "(, ", "&", "<a b='", "a\n", "\n"),
        *("<b><i>[[a|[//a ", "{{nowrap|a", "{{}}", "{{ ", "<b>\n", "&#91;[[<div "),
    ],
)
def test_markup_that_never_ends_is_cut_quickly(piece):
    started = time.process_time()
    text = READER.without_comments("Start. " + piece * (500_000 // len(piece)))
    assert not is_disambiguation("Title", text)
    assert not READER.categories(text)
    assert READER.lead(text, 200).startswith("Start.")
    assert time.process_time() - started < 3


def test_deep_nesting_needs_no_recursion():
    assert lead("{{a|" * 50_000 + "}}" * 50_000 + "Text") == "Text"


@given(st.lists(st.sampled_from([*"{}[]|<>'=\n a&;", "{{", "}}", "[[", "]]", "<ref>", "</ref>"])))
def test_text_before_any_markup_survives(pieces):
    assert lead("Known words\n" + "".join(pieces)).startswith("Known words")
