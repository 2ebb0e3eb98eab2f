"""What a person would read in an e-mail or a web page, without its headers and tags."""

import re
from email import message_from_string, policy
from email.message import EmailMessage, MIMEPart

from wcs_retrieval.tables.table import Row

_MAX_MARKUP_CHARACTERS = 2_000_000
_MAX_TAGS = 50_000  # Deep nesting takes the parser quadratic time.
_TAG = re.compile(
    r"</?(?:a|b|body|br|div|em|font|h[1-6]|html|i|img|li|p|span|strong|table|td|tr|ul)"
    r"(?:\s[^<>]{0,2000})?/?>",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\s*<(?:!doctype html|\?xml|html|head|body|div|p|span|table)[\s>]", re.I)
_UNSEEN = (
    'script, style, template, noscript, [hidden], [style*="display:none" i], '
    '[style*="display: none" i]'
)
_INLINE = ["b", "em", "font", "i", "mark", "small", "strong", "sub", "sup", "u"]
_HEADERS = re.compile(r"(?:From .*\r?\n)?(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*+){3,}+\r?\n")
_TRANSPORT = re.compile(r"^(?:date|message-id|mime-version|received|to|lines):", re.I | re.M)


def readable(text: str) -> str:
    """Most texts come back unchanged."""
    if (headers := _HEADERS.match(text)) and _is_mail(headers[0]):
        # A str is parsed as ASCII, unless its other bytes are passed as surrogates.
        raw = text.encode(errors="ignore").decode("ascii", "surrogateescape")
        return subject_and_body(mail_row(message_from_string(raw, policy=policy.default)))
    if "<" in text and ((_OPENING.match(text) and "</" in text) or _TAG.findall(text, 0, 5000)[2:]):
        return visible_text(text)
    return text


def visible_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    start = "<".join(html[:_MAX_MARKUP_CHARACTERS].split("<", _MAX_TAGS)[:_MAX_TAGS])
    page = LexborHTMLParser(start.encode(errors="ignore").decode())
    for node in reversed(page.css(_UNSEEN)):
        node.decompose()
    page.unwrap_tags(_INLINE)
    page.merge_text_nodes()
    return " ".join(page.root.text(separator=" ").split()) if page.root else ""


def mail_row(mail: EmailMessage) -> Row:
    """The plain body if there is one, or else the HTML's text. Attachments are not read."""
    row = {name: _header(mail, name) for name in ("from", "to", "date", "subject")}
    parts = filter(None, (mail.get_body((kind,)) for kind in ("plain", "html")))
    return row | {"body": next(filter(None, map(_content, parts)), "")}


def subject_and_body(row: Row) -> str:
    return f"{row['subject']}\n{row['body']}".strip()


def _is_mail(headers: str) -> bool:
    return bool(re.search(r"(?im)^from:", headers) and _TRANSPORT.search(headers))


def _header(mail: EmailMessage, name: str) -> str:
    try:
        return str(mail.get(name, ""))
    except (AttributeError, IndexError, TypeError, ValueError):  # The parser's, on a bad address.
        return next(str(value) for key, value in mail.raw_items() if key.lower() == name)


def _content(part: MIMEPart) -> str:
    content = part.get_payload(decode=True)
    content = content if isinstance(content, bytes) else b""
    try:
        text = content.decode(part.get_content_charset("utf-8"), "replace")
    except LookupError:
        text = content.decode(errors="replace")
    return visible_text(text) if part.get_content_subtype() == "html" else text.strip()
