# ruff: noqa: RUF001
"""Clean lead text and categories from wikitext.

mwparserfromhell reads the prose. Templates, tables and the like are most of a page and none of
its text, so one linear pass drops them first, and stops as soon as there is prose enough.
"""

import html
import re
from collections.abc import Iterator

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Tag, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from wcs_ingest.sources.records import CHARACTERS_PER_WORD

MAX_MARKUP_CHARACTERS = 400_000
# The parser backtracks on markup that is never closed, so it gets little at a time.
_MAX_PARAGRAPH_CHARACTERS = 4000
_MAX_UNCLOSED = 4

_NOT_PROSE = (
    "ref|references|gallery|imagemap|math|chem|ce|score|timeline|graph|hiero|syntaxhighlight|source"
    "|table|mapframe|maplink|templatestyles|includeonly|inputbox|categorytree|indicator|style|script"
)
_COMMENT_OR_LITERAL = re.compile(r"<(?:!--|(nowiki|pre|syntaxhighlight|source)(?: [^<>]*)?(?<!/)>)")
_STRUCTURE = re.compile(
    rf"\{{\{{|\}}\}}|\[\[|\]\]|\{{\||\n[ \t]*\|\}}(?!\}})|\n|<(?i:({_NOT_PROSE}))\b[^<>]*>"
)
_CLOSERS = {"{{": "}}", "[[": "]]", "{|": "|}"}
_MEDIA = r"[^\[\]|:\n]{1,30}:[^\[\]|\n]{1,250}\.(?:jpe?g|png|svg|gif|tiff?|og[gav]|webm|webp|pdf)\b"
# The few templates that stand for words of the sentence around them.
_QUANTITY = re.compile(
    r"\{\{(?:[Cc]onvert|[Cc]vt)\|([^|{}]+)\|(?:(to|and|or|by|[-\u2013x])\|([^|{}]+)\|)?([^|{}=]+)"
)
_WRAPPED = re.compile(
    r"\{\{(?:(?:[Ll]ang|[Tt]ransl)\|[\w-]+|[Nn]owrap|[Nn]ihongo)\|"
    r"((?:[^|{}=\[<]|\[\[[^\[\]{}]++\]\])++)[|}]"
)
_LEFTOVERS = re.compile(r"'{2,}|__[A-Z]+__|\[\[|\]\]|\{\{|\}\}|</?[a-z]+[^<>]{0,200}>")
_TIDYING = (
    (re.compile(r"\((?: ?[,;:])* ?"), "("),
    (re.compile(r"(?:[,;:] ?){1,9}\)| \)"), ")"),
    (re.compile(r" ?\(\)| (?=[,.;](?: |$))"), ""),
)

_DISAMBIGUATION_TEMPLATES = (
    r"disambig(?:uation)?(?: cleanup)?|disamb|dab|geodis|hndis"
    r"|(?!italic)[\w -]{1,40} disambiguation"
    r"|numberdis|mathdab|begriffsklärung|homonymie|desambiguación|desambiguação|desambiguació|desambig"
    r"|disambigua|dp|dpintro|ujednoznacznienie|rozcestník|förgrening|gren|flertydig|peker"
    r"|täsmennyssivu|egyért|dezambiguizare|anlam ayrımı|неоднозначность|многозначность"
    r"|неоднозначність|aimai|曖昧さ回避|消歧义|消歧義|동음이의|توضيح|trang định hướng"
    r"|nozīmju atdalīšana|zeimeibu škiršona"
)
_DISAMBIGUATION = re.compile(rf"\{{\{{\s*+(?:{_DISAMBIGUATION_TEMPLATES})\s*+[|}}]", re.IGNORECASE)
_HIDDEN = re.compile(
    r"__(HIDDENCAT|VERSTECKTE_KATEGORIE|CATCACHEE|CATEGORÍAOCULTA|СКРЫТАЯ_КАТЕГОРИЯ)__"
    r"|\{\{\s*+(hidden ?cat(egory)?|(tracking|maintenance) category|catégorie cachée)\s*+[|}]",
    re.IGNORECASE,
)


def is_disambiguation(title: str, text: str) -> bool:
    marked = title.endswith("(disambiguation)") or "__DISAMBIG__" in text
    return marked or _DISAMBIGUATION.search(text) is not None


def is_hidden_category(text: str) -> bool:
    return _HIDDEN.search(Wikitext.without_comments(text)) is not None


class Wikitext:
    """The reader for one wiki, which has its own names for two namespaces."""

    def __init__(self, category_name: str | None = None, file_name: str | None = None) -> None:
        category = "|".join(map(re.escape, {"Category", category_name or "Category"}))
        file = "|".join(map(re.escape, {"File", "Image", file_name or "File"}))
        self._category = re.compile(
            rf"\[\[[ _]*+(?i:{category})[ _]*+:([^\[\]|{{}}<>\n]++)(?:\]\]|\|)"
        )
        other_language = r"[a-z]{2,3}(?:-[a-z-]+)?:[^\[\]|]{0,250}\]\]"
        self._unseen_link = re.compile(
            rf" *+(?:(?i:(?:{category}|{file}) *+:|{_MEDIA})|{other_language})"
        )

    @staticmethod
    def without_comments(text: str) -> str:
        """Drop comments, and escape what nowiki holds, so that neither passes for markup."""
        kept, position, unclosed = [], 0, set[str]()
        while match := _COMMENT_OR_LITERAL.search(text, position):
            closer = f"</{match[1]}>" if match[1] else "-->"
            end = -1 if closer in unclosed else text.find(closer, match.end())
            kept.append(text[position : match.start()])
            if end >= 0:
                if match[1] == "nowiki":
                    literal = text[match.end() : end]
                    kept.append(re.sub(r"[\[\]{}<'|]", lambda mark: f"&#{ord(mark[0])};", literal))
                position = end + len(closer)
            else:
                unclosed.add(closer)
                position = match.end() if match[1] else len(text)
        return "".join(kept) + text[position:]

    def categories(self, text: str) -> list[str]:
        names = (html.unescape(name).partition("#")[0] for name in self._category.findall(text))
        tidy = (" ".join(re.sub("[_\u200e\u200f]", " ", name).split()) for name in names)
        return [name[0].upper() + name[1:] for name in tidy if name]

    def lead(self, text: str, max_words: int) -> str:
        """At least the first `max_words` words of prose, if there are so many."""
        words, size = list[str](), 0
        for paragraph in self._paragraphs(text[:MAX_MARKUP_CHARACTERS]):
            if not (paragraph := paragraph.strip()) or paragraph[0] in "=|!":
                continue
            size += len(paragraph)
            words += _prose(paragraph[:_MAX_PARAGRAPH_CHARACTERS]).split()
            if len(words) >= max_words or size > max_words * CHARACTERS_PER_WORD:
                break
        return " ".join(words)

    def _paragraphs(self, text: str) -> Iterator[str]:
        """Each line, without templates, tables, references, images and category links."""
        kept, position, unclosed = list[str](), 0, 0
        while (match := _STRUCTURE.search(text, position)) and unclosed < _MAX_UNCLOSED:
            token, after = match[0], match.end()
            kept.append(text[position : match.start()])
            position = after
            if token[0] == "\n":
                yield "".join(kept)
                kept = []
            elif token == "]]" or (token == "[[" and not self._unseen_link.match(text, after)):
                kept.append(token)
            elif token != "}}":
                if end := _end_of(text, match):
                    kept.append(_words_of_template(text, match.start()))
                    position = end
                else:
                    unclosed += 1
        yield "".join(kept) + ("" if match else text[position:])


def _end_of(text: str, opening: re.Match[str]) -> int | None:
    """Where the structure that starts at `opening` ends, however deep its nesting."""
    if tag := opening[1]:
        if opening[0].endswith("/>"):
            return opening.end()
        closing = re.compile(rf"</{tag}\s*>", re.IGNORECASE).search(text, opening.end())
        return closing.end() if closing else None
    opener, depth = opening[0], 0
    pair = f"{re.escape(opener)}|{re.escape(_CLOSERS[opener])}"
    for mark in re.compile(pair + ("(?!})" if opener == "{|" else "")).finditer(
        text, opening.start()
    ):
        depth += 1 if mark[0] == opener else -1
        if not depth:
            return mark.end()
    return None


def _words_of_template(text: str, start: int) -> str:
    match = _QUANTITY.match(text, start) or _WRAPPED.match(text, start)
    return " ".join(filter(None, match.groups())) if match else ""


def _prose(paragraph: str) -> str:
    code = mwparserfromhell.parse(paragraph.lstrip("*#:; "), skip_style_tags=True)
    text = " ".join(_LEFTOVERS.sub("", _visible(code)).split())
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    return text


def _visible(code: Wikicode | None) -> str:
    parts = []
    for node in code.nodes if code is not None else ():
        if isinstance(node, Text):
            parts.append(node.value)
        elif isinstance(node, Wikilink):
            parts.append(_visible(node.text) or _visible(node.title).lstrip(":"))
        elif isinstance(node, HTMLEntity):
            parts.append(html.unescape(str(node)))
        elif isinstance(node, ExternalLink):
            parts.append(_visible(node.title))
        elif isinstance(node, Tag):
            parts.append(" " if node.self_closing else _visible(node.contents))
    return "".join(parts)
