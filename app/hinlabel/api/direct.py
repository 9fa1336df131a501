"""A route that reads its parameters with less ceremony."""

from collections.abc import Callable, Coroutine
from typing import Any, get_args, get_origin, get_type_hints

from fastapi import Request, Response
from fastapi.params import Path
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError

from hinlabel.api.context import service_of

_Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class DirectRoute(APIRoute):
    """Checks a request against the endpoint's annotations, which FastAPI would inspect anew for each request.

    It serves coroutines that take path parameters, a model named ``query``, ``request`` and ``context``, and return
    a ``Response``. Any other endpoint, and any request at fault, is left to FastAPI.
    """

    def get_route_handler(self) -> _Handler:
        general, endpoint = super().get_route_handler(), self.endpoint
        hints = get_type_hints(endpoint, include_extras=True)
        aliases = {name: alias for name, hint in hints.items() if (alias := _path_alias(name, hint))}
        if hints.keys() - aliases.keys() != {"query", "request", "context", "return"} or hints["return"] != Response:
            return general
        checks = [(name, alias, TypeAdapter(hints[name]).validate_python) for name, alias in aliases.items()]
        model: type[BaseModel] = get_args(hints["query"])[0]
        lists = {name for name, field in model.model_fields.items() if _is_list(field.annotation)}

        async def handle(request: Request) -> Response:
            path, given = request.path_params, request.query_params
            try:
                arguments = {name: check(path[alias]) for name, alias, check in checks}
                query = model.model_validate({key: given.getlist(key) if key in lists else given[key] for key in given})
            except ValidationError:
                return await general(request)
            response: Response = await endpoint(
                **arguments, query=query, request=request, context=await service_of(request)
            )
            return response

        return handle


def _path_alias(name: str, hint: Any) -> str | None:
    return next((note.alias or name for note in get_args(hint) if isinstance(note, Path)), None)


def _is_list(annotation: Any) -> bool:
    return any(get_origin(each) is list for each in (annotation, *get_args(annotation)))
