"""Telling when texts are plainly not in the encoder's language."""

from collections import Counter
from collections.abc import Sequence

from tokenizers import Tokenizer

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.settings import MULTILINGUAL_ENCODER

_SAMPLE = 200
_MULTILINGUAL_VOCABULARY = 100_000
_MIN_CHARACTERS = 30
_MAX_CHARACTERS = 400
# English runs near 0.22 tokens a letter in an English tokenizer, and its neighbours over 0.3.
_NATIVE_TOKENS_PER_LETTER = 0.28
_SURE, _RULED_OUT = 0.5, 0.001
_NO_LANGUAGE = "zxx"
_PLAINLY = 0.7


def check_language(texts: Sequence[str], tokenizer: Tokenizer) -> None:
    sample = [text[:_MAX_CHARACTERS].encode(errors="ignore").decode() for text in texts[:_SAMPLE]]
    sample = [text for text in sample if len(text.encode()) >= _MIN_CHARACTERS]
    if not sample or tokenizer.get_vocab_size(False) >= _MULTILINGUAL_VOCABULARY:
        return
    words = "".join(char if char.isalpha() else " " for char in " ".join(sample)).split()
    tokens = sum(map(len, tokenizer.encode_batch_fast(words, add_special_tokens=False)))
    if tokens <= _NATIVE_TOKENS_PER_LETTER * sum(map(len, words)):
        return  # Loading the identifier takes longer than classifying a few texts.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    native, _ = identifier.classify(tokenizer.decode(list(range(2000, 4000))))
    rankings = map(identifier.rank, sample)
    foreign = Counter(
        ranking[0][0]
        for ranking in rankings
        if ranking[0][0] != _NO_LANGUAGE and ranking[0][1] > _SURE
        if dict(ranking)[native] < _RULED_OUT  # Foreign names alone seldom get this far.
    )
    if foreign.total() >= _PLAINLY * len(sample):
        [(commonest, _)] = foreign.most_common(1)
        raise WcsError(
            f"The texts are in {commonest!r}, and this model's encoder reads {native!r}. Train "
            f"on an index made with `wcs-ingest wikipedia --encoder {MULTILINGUAL_ENCODER}`, "
            "or pass --any-language."
        )
