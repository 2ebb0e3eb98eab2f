"""Wikipedia's topics: clusters of pages, over which labels and texts are smoothed."""

import numpy as np
import torch

from wcs_retrieval.base.arrays import Floats, unit_length, weights_of_nearest
from wcs_retrieval.base.progress import log
from wcs_retrieval.model.scorers.topics import Topics
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step
from wcs_retrieval.training.steps.nature import rival_cosines


class _Neighbourhoods(Step):
    temperature: float = 0.1  # a topic that is nearer by this much weighs e times as much
    fewest: int = 4  # neighbours, since a share of a small index would be none

    def neighbours(self, draft: Draft, share: float) -> int:
        return min(len(draft.topics), max(self.fewest, round(share * len(draft.topics))))

    def around(self, draft: Draft, share: float) -> Floats:
        count, temperature = self.neighbours(draft, share), self.temperature * draft.spread
        return weights_of_nearest(draft.terms, draft.topics, count, temperature) @ draft.topics


class FindTopics(_Neighbourhoods):
    """Cluster a sample of the pages, and measure how well they tell these labels apart."""

    needs = "index"
    pages: int = 100_000  # bounds the time and the memory
    most: int = 4096  # topics, each of which is compared with every text
    pages_per_topic: int = 4  # fewer would smooth nothing
    rounds: int = 2  # of k-means; the topics need to cover the pages, and not to be the best
    comparing: float = 1 / 64  # the share of the topics that are a label's surroundings
    alike: tuple[float, float] = (0.6, 0.8)  # between these cosines to a rival's, trust falls to 0

    def run(self, draft: Draft) -> None:
        draft.sample = draft.store.ids(self.pages)
        draft.page_vectors = draft.store.vectors(draft.sample)
        draft.topics = self._cluster(draft.page_vectors, draft.seed)
        around = unit_length(self.around(draft, self.comparing) - draft.topics.mean(0))
        likeness = rival_cosines(draft, around).max(1).mean()
        draft.distinctness = float(np.interp(likeness, self.alike, (1, 0)))

    def _cluster(self, pages: Floats, seed: int) -> Floats:
        """Spherical k-means."""
        count = min(self.most, -(-len(pages) // self.pages_per_topic))
        points = torch.from_numpy(pages)
        centres = points[np.random.default_rng(seed).permutation(len(pages))[:count]]
        for _ in range(self.rounds):
            chosen = [(block @ centres.T).topk(1).indices[:, 0] for block in points.split(1024)]
            # The small remainder keeps a centre that no page chose where it is.
            sums = (1e-3 * centres).index_add_(0, torch.cat(chosen), points)
            centres = torch.nn.functional.normalize(sums)
        return centres.numpy()


class TrustIndex(_Neighbourhoods):
    needs = "index"
    enough_pages: int = 20_000  # with fewer, the topics are too coarse to be trusted in full
    widening: float = 1 / 32  # the share that a label moves towards, as a name is too narrow
    smoothing: float = 1.2  # the topics' weight at full trust, where the text's own is 1

    def run(self, draft: Draft) -> None:
        size = min(1, len(draft.sample) / self.enough_pages) ** 0.5
        draft.trust = draft.distinctness * draft.breadth * size
        if not draft.trust:
            log.info("The index is not used, as it would only blur such narrow topics.")
            draft.index = None
            return
        draft.smoothing = 1 - 1 / (1 + self.smoothing * draft.trust)
        draft.terms = unit_length(draft.terms + draft.trust * self.around(draft, self.widening))
        log.info(f"Leaning {draft.trust:.0%} on the index, by how far it tells these labels apart.")


class ScoreTopics(_Neighbourhoods):
    share: float = 1 / 128  # of the topics are around a text, which is narrower than a label
    lowering: float = 0.12  # broad labels, smoothed, score this much lower on their own texts

    def run(self, draft: Draft) -> None:
        if draft.trust:
            count, temperature = self.neighbours(draft, self.share), self.temperature * draft.spread
            cosines = draft.topics @ draft.terms.T
            topics = Topics(draft.topics, cosines, count, temperature, weight=draft.smoothing)
            draft.scorers.append(topics)
            lower = self.lowering * draft.trust * draft.spread
            draft.recalibrate(applies_above=(draft.calibration.applies_above or 0) - lower)
