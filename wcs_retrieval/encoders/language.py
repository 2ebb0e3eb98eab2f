"""Telling which texts are plainly not in a language that the encoder reads."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from tokenizers import Tokenizer

from wcs_retrieval.base.errors import WcsError, counted
from wcs_retrieval.base.excerpts import evenly, excerpt
from wcs_retrieval.base.progress import log
from wcs_retrieval.settings import MULTILINGUAL_ENCODER

_MULTILINGUAL = f"a multilingual encoder (--encoder {MULTILINGUAL_ENCODER})"
REMEDY = f"Train with {_MULTILINGUAL}, or add --any-language."

_MULTILINGUAL_VOCABULARY = 100_000
_CHARACTERS = 640
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"https?://\S*|www\.\S*|[@#]\w+")
_FEWEST_WORDS = 4  # with fewer, a language cannot be told from a name
# English runs near 0.22 tokens a letter in an English tokenizer, and its neighbours over 0.3.
_NATIVE_TOKENS_PER_LETTER = 0.28
_SURE, _RULED_OUT = 0.5, 0.001
_KNOWN_LETTERS = 0.2
_NO_LANGUAGE = "zxx"


class Languages:
    """What an encoder reads, as far as its vocabulary shows."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        size = tokenizer.get_vocab_size(False)
        self.is_multilingual = size >= _MULTILINGUAL_VOCABULARY
        self._vocabulary = tokenizer.decode(list(evenly(range(size), 1000)))
        scripts = _scripts(self._vocabulary)
        self._scripts = {name for name in scripts if scripts[name] >= scripts.total() / 10}

    def unreadable(self, texts: Sequence[str]) -> list[bool]:
        samples = (excerpt(text, _CHARACTERS).encode(errors="ignore").decode() for text in texts)
        return [
            bool(one) and (self._lacks_letters(one) or self._is_foreign(one)) for one in samples
        ]

    def require(self, names: Sequence[str]) -> None:
        """A name is too short to tell its language by, so only its letters count."""
        for name in filter(self._lacks_letters, names):
            raise WcsError(
                f"The encoder cannot read the label {name!r}. Add words that it reads, as in "
                f"`{name} = a name in English`, or use {_MULTILINGUAL}."
            )

    def is_gibberish(self, text: str) -> bool:
        """Whether a text has no letters, or almost none in words that the encoder knows."""
        words = _WORD.findall(text := text[:_CHARACTERS])
        if not (words and text.isascii()):
            return not words
        lengths = map(len, self._tokenizer.encode_batch_fast(words, add_special_tokens=False))
        pieces = list(zip(map(len, words), lengths, strict=True))
        known = sum(
            letters
            for letters, tokens in pieces
            if letters > 1 and (tokens == 1 or letters > 3 * tokens)
        )
        return known < _KNOWN_LETTERS * sum(map(len, words))

    def _lacks_letters(self, text: str) -> bool:
        """Whether most of a text is in a script, or all of it in signs, that the encoder lacks."""
        if text.isascii():
            return False
        scripts = _scripts(text)
        if self.is_multilingual or not scripts:
            return not self._tokenizer.decode(self._tokenizer.encode(text).ids).strip()
        return 2 * sum(scripts[name] for name in self._scripts) < scripts.total()

    def _is_foreign(self, text: str) -> bool:
        words = _WORD.findall(text := _ADDRESS.sub(" ", text))
        if self.is_multilingual or len(words) < _FEWEST_WORDS:
            return False
        [tokens] = self._tokenizer.encode_batch_fast([" ".join(words)], add_special_tokens=False)
        count = sum(map(len, [tokens, *tokens.overflowing]))
        if count <= _NATIVE_TOKENS_PER_LETTER * sum(map(len, words)):
            return False  # Loading the identifier takes longer than classifying a few texts.
        ranking = _identifier().rank(text)
        language, chance = ranking[0]
        # Foreign names alone seldom rule the encoder's own language out.
        return bool(
            language != _NO_LANGUAGE and chance > _SURE and dict(ranking)[self._own] < _RULED_OUT
        )

    @cached_property
    def _own(self) -> str:
        return str(_identifier().classify(self._vocabulary)[0])


def warn_of_unreadable(count: int, outcome: str = "left with no label") -> None:
    if count:
        log.warning(
            f"The encoder cannot read the language of {counted(count, 'text')}, {outcome}. {REMEDY}"
        )


def _scripts(text: str) -> Counter[str]:
    """By bytes, since one Chinese character says as much as several Latin letters."""
    scripts = Counter[str]()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        scripts[unicodedata.name(letter, "?").split()[0]] += count * len(letter.encode())
    return scripts


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
