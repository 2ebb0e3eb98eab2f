"""Each label's vocabulary, and the pseudo-labels that it gives."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from torch import Tensor
from transformers import AutoModelForMaskedLM

from wcs_retrieval.arrays import Floats, Ints
from wcs_retrieval.encoder.hardware import length_sorted_batches
from wcs_retrieval.errors import WcsError
from wcs_retrieval.labels import Labels
from wcs_retrieval.progress import progress_bar
from wcs_retrieval.settings import MAX_TOKENS, Hardware
from wcs_retrieval.training.vocabulary.pretrained import load_pretrained

REPLACEMENTS = 50
VOCABULARY_SIZE = 110
PSEUDO_LABEL_SCORE = 25

_OWN_RATE = 3
_KEPT_SHARE, _MIN_KEPT = 0.3, 50
_SMOOTHING = 0.1
_MAX_OCCURRENCES = 500
_CONTEXT_CHARACTERS = 120
_MAX_PASSAGE_CHARACTERS = 10 * MAX_TOKENS

Occurrence = tuple[str, str, str]  # the text before, the name as written, the text after


def find_occurrences(labels: Labels, texts: Sequence[str]) -> list[list[Occurrence]]:
    occurrences = []
    for label, name in enumerate(labels.names):
        words = [term.name for term in labels.terms if term.label == label]
        either = "|".join(r"[\s_-]+".join(map(re.escape, word.split())) for word in words)
        pattern = re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)
        found = (_in_context(match) for text in texts for match in pattern.finditer(text))
        occurrences.append(list(islice(found, _MAX_OCCURRENCES)))
        if not occurrences[-1]:
            raise WcsError(
                f"The label {name!r} never occurs in the texts. Give it a word that does, with a "
                f"line like `{name} = synonym` in the labels file."
            )
    return occurrences


def _in_context(match: re.Match[str]) -> Occurrence:
    text, (start, end) = match.string, match.span()
    before = text[max(0, start - _CONTEXT_CHARACTERS) : start]
    return before, match[0], text[end : end + _CONTEXT_CHARACTERS]


def rank_weight(rank: int) -> float:
    """1.5 for a vocabulary's first ten words, falling by a tenth to 0.5 for its last ten."""
    return (15 - rank // 10) / 10


def above_threshold(scores: Floats) -> Ints:
    """Each text's best label, or -1 if that scores no more than the paper's threshold."""
    return np.where(scores.max(1) > PSEUDO_LABEL_SCORE + 1e-3, scores.argmax(1), -1)


def choose_pseudo_labels(sums: Floats) -> Ints:
    """Of the texts above the threshold, each label's clearest; -1 for the rest.

    Some vocabularies hold commoner words than others, so each is measured against its mean.
    """
    relative = sums / np.maximum(sums.mean(0), 1e-6) + _SMOOTHING
    shares = relative / relative.sum(1, keepdims=True)
    found = above_threshold(sums * (shares == shares.max(1, keepdims=True)))
    keep = max(_MIN_KEPT, int(_KEPT_SHARE * len(sums) / sums.shape[1]))
    for label in range(sums.shape[1]):
        rows = np.flatnonzero(found == label)
        found[rows[np.argsort(-shares[rows, label], kind="stable")[keep:]]] = -1
    return found


class MaskedModel:
    def __init__(self, name: str, hardware: Hardware) -> None:
        self._tokenizer, self._model = load_pretrained(AutoModelForMaskedLM, name, hardware)
        self._tokenizer.backend_tokenizer.no_truncation()
        # A piece that continues a word decodes to something like "##ing", which is no word.
        pieces = [[token] for token in range(len(self._tokenizer))]
        self._words = [word.strip().lower() for word in self._tokenizer.batch_decode(pieces)]

    def vocabularies(self, occurrences: list[list[Occurrence]]) -> list[list[str]]:
        rates = [self._replacement_rates(found) for found in occurrences]

        def is_shared(word: str, own: dict[str, float]) -> bool:
            """`Terrible` sometimes replaces `good`, and is still a word for `bad` alone."""
            rivals = (other.get(word, 0) for other in rates if other is not own)
            return own[word] < _OWN_RATE * max(rivals)

        return [
            list(islice((word for word in own if not is_shared(word, own)), VOCABULARY_SIZE))
            for own in rates
        ]

    def position_scores(
        self, texts: Sequence[Sequence[str]], vocabularies: list[list[str]]
    ) -> tuple[Floats, Floats]:
        """For each text, given as passages, and each label: its best position, and their sum."""
        places = {
            word: (label, rank_weight(rank))
            for label, words in enumerate(vocabularies)
            for rank, word in enumerate(words)
        }
        weights = torch.zeros(self._model.config.vocab_size, len(vocabularies))
        for token, word in enumerate(self._words):
            if word in places:
                weights[token, places[word][0]] = places[word][1]
        weights = weights.to(self._model.device)
        owners = [number for number, text in enumerate(texts) for _ in text]
        cut = [passage[:_MAX_PASSAGE_CHARACTERS] for text in texts for passage in text]
        sequences = self._tokenizer(cut, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        best, total = np.zeros((2, len(texts), len(vocabularies)), np.float32)
        for row, replacements in self._replacements(sequences, "Pseudo-labelling"):
            scores = weights[replacements[1:-1]].sum(1).cpu().numpy()
            best[owners[row]] = np.maximum(best[owners[row]], scores.max(0, initial=0))
            total[owners[row]] += scores.sum(0)
        return best, total

    def _replacement_rates(self, occurrences: list[Occurrence]) -> dict[str, float]:
        """How often each word is among the replacements, the commonest first."""
        tokenizer = self._tokenizer
        sequences, positions = [], []
        for parts in occurrences:
            before, name, after = tokenizer(list(parts), add_special_tokens=False)["input_ids"]
            # A name of several pieces has no one position, so a mask stands in for it.
            name = name if len(name) == 1 else [tokenizer.mask_token_id]
            sequences.append(
                [tokenizer.cls_token_id, *before, *name, *after, tokenizer.sep_token_id]
            )
            positions.append(1 + len(before))
        counts = Counter(
            self._words[token]
            for row, replacements in self._replacements(sequences, "Building a vocabulary")
            for token in replacements[positions[row]].tolist()
            if token < len(self._words)
        )
        return {
            word: count / len(occurrences)
            for word, count in counts.most_common()
            if len(word) > 1 and word.isalpha() and word not in ENGLISH_STOP_WORDS
        }

    def _replacements(
        self, sequences: list[list[int]], action: str
    ) -> Iterator[tuple[int, Tensor]]:
        """One unmasked pass gives the likeliest replacements at every position of a text."""
        device = self._model.device
        with progress_bar(action, len(sequences), "passages") as bar:
            for rows in length_sorted_batches(sequences, device):
                batch = {"input_ids": [sequences[row] for row in rows]}
                inputs = self._tokenizer.pad(batch, return_tensors="pt").to(device)
                with torch.inference_mode():
                    likeliest = self._model(**inputs).logits.topk(REPLACEMENTS).indices
                for row, replacements in zip(rows, likeliest, strict=True):
                    yield row, replacements[: len(sequences[row])]
                bar.update(len(rows))
