"""Reading stored records, whatever version wrote them."""

from typing import TypeVar

from pydantic import ValidationError

from wcs_retrieval.base.errors import WcsError
from wcs_schemas.manifests import Versioned

Record = TypeVar("Record", bound=Versioned)


def parse_record(kind: type[Record], json: str | bytes, where: object) -> Record:
    newest = kind.model_fields["format_version"].default
    try:
        version = Versioned.model_validate_json(json).format_version
        if version > newest:
            raise WcsError(
                f"{where} has format version {version}, and this wcs-retrieval reads up to "
                f"{newest}. Upgrade wcs-retrieval."
            )
        return kind.model_validate_json(json)
    except ValidationError as error:
        problem = error.errors()[0]
        detail = " ".join([*map(str, problem["loc"]), problem["msg"]])
        raise WcsError(f"{where} is damaged or not ours ({detail}).") from error
