from pathlib import Path

from wcs_retrieval.base.public import public
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder
from wcs_retrieval.encoders.pytorch.judge import TorchJudge
from wcs_retrieval.model import Classifier
from wcs_retrieval.model.folder import read_parts
from wcs_retrieval.settings import AUTOMATIC, DEFAULT_MODEL, Hardware
from wcs_schemas.manifests import CARD_FILE, JUDGE_FOLDER, REPORT_FILE


@public
def load(folder: str | Path = DEFAULT_MODEL, hardware: Hardware = AUTOMATIC) -> Classifier:
    """Load a model folder that `wcs-train` or `Classifier.save` wrote."""
    manifest, scorers, categories = read_parts(Path(folder))
    encoder = TorchEncoder(str(folder), hardware, manifest.max_tokens)
    pages = (Path(folder, name) for name in (CARD_FILE, REPORT_FILE))
    documents = {page.name: page.read_bytes() for page in pages if page.exists()}
    judge = TorchJudge(str(Path(folder, JUDGE_FOLDER)), hardware) if manifest.judge else None
    return Classifier(encoder, scorers, manifest, categories, documents, judge)
