"""Each label's vocabulary: the words that could replace its name in the texts."""

import re
from collections import Counter
from itertools import islice

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.stages import kept, stage_file
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step
from wcs_retrieval.training.steps.vocabulary.pretrained import MaskedModel

Occurrence = tuple[str, str, str]  # the text before, the name as written, the text after


class BuildVocabularies(Step):
    masked_model: str
    replacements: int = 50  # the paper's
    size: int = 110  # the paper's
    own_rate: float = 3  # `terrible` sometimes replaces `good`, and is still a word for `bad` alone
    occurrences: int = 500  # of each name, which bounds the time
    context: int = 120  # characters on each side, about a sentence

    def check(self, draft: Draft) -> None:
        if draft.source is None:
            raise WcsError("The vocabulary method learns from your texts. Add --texts FILE.")

    def run(self, draft: Draft) -> None:
        found = [self._find(draft, label) for label in range(len(draft.labels.names))]
        path = stage_file(draft.stages, "vocabularies.json", self, found)
        for label, words in enumerate(kept(path, lambda: self._vocabularies(draft, found))):
            draft.describe(label, vocabulary=words)

    def _find(self, draft: Draft, label: int) -> list[Occurrence]:
        def in_context(match: re.Match[str]) -> Occurrence:
            text, (start, end) = match.string, match.span()
            return text[max(0, start - self.context) : start], match[0], text[end:][: self.context]

        name = draft.labels.names[label]
        words = [term.name for term in draft.labels.terms if term.label == label]
        either = "|".join(r"[\s_-]+".join(map(re.escape, word.split())) for word in words)
        pattern = re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)
        found = (in_context(match) for text in draft.texts for match in pattern.finditer(text))
        if occurrences := list(islice(found, self.occurrences)):
            return occurrences
        raise WcsError(
            f"The label {name!r} never occurs in the texts. Give it a word that does, with a "
            f"line like `{name} = synonym` in the labels file."
        )

    def _vocabularies(self, draft: Draft, occurrences: list[list[Occurrence]]) -> list[list[str]]:
        masked = MaskedModel(self.masked_model, draft.hardware)
        rates = [self._rates(masked, found) for found in occurrences]

        def is_own(word: str, own: dict[str, float]) -> bool:
            rivals = (other.get(word, 0) for other in rates if other is not own)
            return own[word] >= self.own_rate * max(rivals)

        return [[word for word in own if is_own(word, own)][: self.size] for own in rates]

    def _rates(self, masked: MaskedModel, occurrences: list[Occurrence]) -> dict[str, float]:
        """How often each word is among the replacements, the commonest first."""
        tokenizer = masked.tokenizer
        sequences, positions = [], []
        for parts in occurrences:
            before, name, after = tokenizer(list(parts), add_special_tokens=False)["input_ids"]
            # A name of several pieces has no one position, so a mask stands in for it.
            name = name if len(name) == 1 else [tokenizer.mask_token_id]
            sequences.append(
                [tokenizer.cls_token_id, *before, *name, *after, tokenizer.sep_token_id]
            )
            positions.append(1 + len(before))
        found = masked.replacements(sequences, self.replacements, "Building a vocabulary")
        counts = Counter(
            masked.words[token]
            for row, replacements in found
            for token in replacements[positions[row]].tolist()
            if token < len(masked.words)
        )
        return {
            word: count / len(occurrences)
            for word, count in counts.most_common()
            if len(word) > 1 and word.isalpha() and word not in ENGLISH_STOP_WORDS
        }
