"""The edge of the Python interface, where all bad input becomes a WcsError."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from pydantic import ConfigDict, ValidationError, validate_call

from wcs_retrieval.base.errors import WcsError

Given = ParamSpec("Given")
Result = TypeVar("Result")

_CHECKS = ConfigDict(arbitrary_types_allowed=True, defer_build=True, extra="forbid")


def public(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Check the arguments against their annotations, and report the system's errors as ours."""
    checked = validate_call(function, config=_CHECKS)  # type: ignore[call-overload]

    @wraps(function)
    def call(*arguments: Given.args, **options: Given.kwargs) -> Result:
        try:
            result: Result = checked(*arguments, **options)
        except ValidationError as error:
            problem = error.errors()[0]
            place = next(iter(problem["loc"]), "an argument")
            name = function.__code__.co_varnames[place] if isinstance(place, int) else place
            raise WcsError(f"{function.__name__}() cannot use {name}: {problem['msg']}.") from error
        except OSError as error:
            raise WcsError(str(error)) from error
        return result

    return call
