"""What an encoder's probe vectors tell about it, without loading it."""

import numpy as np

from wcs_schemas.manifests import EncoderRecord

# bfloat16 stays above 0.999 of float32; a short fine-tune falls well below this.
_SAME_ENCODER_COSINE = 0.995


def same_encoder(first: EncoderRecord, second: EncoderRecord) -> bool:
    """Names do not count: two machines may keep one model in different folders."""

    def shape(record: EncoderRecord) -> object:
        return record.dimension, record.max_words, record.max_tokens, set(record.probes)

    return shape(first) == shape(second) and all(
        np.dot(vector, second.probes[text]) >= _SAME_ENCODER_COSINE
        for text, vector in first.probes.items()
    )


def spread(encoder: EncoderRecord) -> float:
    """How much of the range from 0 to 1 the encoder's cosines use.

    Unrelated texts score near 0 with one encoder and 0.75 with another, so every constant
    that is compared with a cosine is scaled by this.
    """
    probes = np.array(list(encoder.probes.values()))
    return float(1 - (probes @ probes.T)[np.triu_indices(len(probes), 1)].mean())
