"""Turns every error into an RFC 9457 problem document."""

import errno
import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hinlabel import errors
from hinlabel.schemas import Problem
from hinlabel.validation import explain

MEDIA_TYPE = "application/problem+json"

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"www-authenticate": "Bearer"},
    HTTPStatus.TOO_MANY_REQUESTS: {"retry-after": "1"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"retry-after": "1"},
}

RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, description in (("4XX", "The request is at fault."), ("5XX", "The service is at fault."))
}


def problem_response(error: errors.HinlabelError, headers: Mapping[str, str] | None = None) -> Response:
    body = json.dumps(Problem.of(error).model_dump())  # as ASCII, since the detail may quote broken Unicode
    return Response(body, error.status, {**_HEADERS.get(error.status, {}), **(headers or {})}, MEDIA_TYPE)


def handle_errors(app: FastAPI) -> None:
    for kind in (errors.HinlabelError, RequestValidationError, HTTPException, ClientDisconnect, OSError):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    return problem_response(_translate(request, error), error.headers if isinstance(error, HTTPException) else None)


def _translate(request: Request, error: Exception) -> errors.HinlabelError:
    if isinstance(error, errors.HinlabelError):
        return error
    if isinstance(error, RequestValidationError):
        return _invalid(error.errors())
    if isinstance(error, OSError):
        if error.errno not in _NO_SPACE:
            raise error
        return errors.UnavailableError(
            f"The service's disk is full ({error.strerror}). Free some space, and try again."
        )
    if not isinstance(error, HTTPException):
        return errors.InvalidRequestError("The connection closed before the whole body had arrived.")
    if isinstance(error.__cause__, errors.HinlabelError):  # FastAPI wraps whatever is raised while it reads a body
        return error.__cause__
    if error.status_code == HTTPStatus.NOT_FOUND:
        return errors.NotFoundError(f"No route {request.url.path}. The page /docs lists them all.")
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        return errors.MethodNotAllowedError(f"{request.url.path} does not take {request.method}. See /docs.")
    return errors.InvalidRequestError(f"{error.detail}. Send valid JSON in UTF-8.")


def _invalid(faults: Sequence[Any]) -> errors.HinlabelError:
    first = faults[0]
    if isinstance(first.get("input"), bytes):
        return errors.UnsupportedMediaTypeError("The body must be JSON, sent with Content-Type: application/json.")
    if first["type"] == "json_invalid":
        return errors.InvalidRequestError(
            f"The body is not JSON: {first['ctx']['error']} at character {first['loc'][-1]}."
        )
    return explain([fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in faults])
