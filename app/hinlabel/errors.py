"""The service's errors. The API turns each into a problem document, and the client raises the same class again."""

from collections.abc import Iterable
from http import HTTPStatus

_MOST_NAMES_LISTED = 50


class HinlabelError(Exception):
    """The base of every error below. The message names the bad value and the next step."""

    status = HTTPStatus.INTERNAL_SERVER_ERROR
    code = "internal_error"


class InvalidRequestError(HinlabelError):
    status = HTTPStatus.UNPROCESSABLE_ENTITY
    code = "invalid_request"


class InvalidDataError(InvalidRequestError):
    """A file or a row in it cannot be read, or breaks a rule."""

    code = "invalid_data"


class UnknownNameError(InvalidRequestError):
    """An option names a relation, type or class that the network does not have."""

    code = "unknown_name"


class NoLabelsError(InvalidRequestError):
    code = "no_labels"


class UnsolvableError(InvalidRequestError):
    """The solver refused the job, or could not reach the tolerance."""

    code = "unsolvable"


class NotFoundError(HinlabelError):
    status = HTTPStatus.NOT_FOUND
    code = "not_found"


class NetworkNotFoundError(NotFoundError):
    code = "network_not_found"


class TypeNotFoundError(NotFoundError):
    code = "type_not_found"


class RelationNotFoundError(NotFoundError):
    code = "relation_not_found"


class RunNotFoundError(NotFoundError):
    code = "run_not_found"


class UnauthorizedError(HinlabelError):
    status = HTTPStatus.UNAUTHORIZED
    code = "unauthorized"


class ForbiddenError(HinlabelError):
    status = HTTPStatus.FORBIDDEN
    code = "forbidden"


class MethodNotAllowedError(HinlabelError):
    status = HTTPStatus.METHOD_NOT_ALLOWED
    code = "method_not_allowed"


class ConflictError(HinlabelError):
    """The request contradicts what is stored."""

    status = HTTPStatus.CONFLICT
    code = "conflict"


class NoResultError(ConflictError):
    """The run has not succeeded."""

    code = "no_result"


class VersionConflictError(ConflictError):
    """The network is not at the version that the write expected."""

    status = HTTPStatus.PRECONDITION_FAILED
    code = "version_conflict"


class TooManyRequestsError(HinlabelError):
    status = HTTPStatus.TOO_MANY_REQUESTS
    code = "too_many_requests"


class TooLargeError(HinlabelError):
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    code = "too_large"


class UnsupportedMediaTypeError(HinlabelError):
    status = HTTPStatus.UNSUPPORTED_MEDIA_TYPE
    code = "unsupported_media_type"


class UnavailableError(HinlabelError):
    """The database cannot be used just now. Nothing was half-written, and the request may be sent again."""

    status = HTTPStatus.SERVICE_UNAVAILABLE
    code = "unavailable"


class RunFailedError(HinlabelError):
    """A run passed its time limit, or its worker died three times."""

    code = "run_failed"


class ClusterError(RunFailedError):
    """The Dask cluster cannot be used, or was lost while it worked on the run. Nothing stored is harmed."""

    code = "cluster_failed"


def require_names(
    names: Iterable[str], known: Iterable[str], kind: str, error: type[HinlabelError] = UnknownNameError
) -> None:
    """Refuse any name that is not among the known ones, and list those."""
    choices = dict.fromkeys(known)
    for name in names:
        if name not in choices:
            listed = [*map(repr, choices)][:_MOST_NAMES_LISTED] + ["..."] * (len(choices) > _MOST_NAMES_LISTED)
            raise error(f"No {kind} {name!r} in the network; it has {', '.join(listed) or 'none'}.")
