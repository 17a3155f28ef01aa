"""The OpenAPI description, read off the jobs' annotations. Run as a module, it prints it."""

import inspect
import json
from typing import Any, get_type_hints

from pydantic import ConfigDict, create_model

from tapewalk.server.replies import ErrorReply
from tapewalk.server.routes import API, FIXED_ROUTES, JSON, ROUTES, Route, request_model

Schema = dict[str, Any]

ERRORS = {
    "413": "The request is too large.",
    "422": "The request or its program has an error.",
    "503": "The server is busy. Try again after `Retry-After` seconds.",
}
PLAIN_PROGRAM = {"schema": {"type": "string"}, "example": "x = 2\ny = 3x + x^2"}


def openapi() -> Schema:
    routes = [*ROUTES, *FIXED_ROUTES]
    types: dict[str, Any] = {"error": ErrorReply}
    for route in routes:
        types[f"{route.name} reply"] = get_type_hints(route.job)["return"]
        if model := request_model(route.job):
            types[f"{route.name} request"] = model
    # One model that holds every type names each once, and documents the TypedDicts' fields.
    config = ConfigDict(use_attribute_docstrings=True)
    fields: dict[str, Any] = {name: (kind, ...) for name, kind in types.items()}
    whole = create_model("Api", __config__=config, **fields).model_json_schema(
        ref_template="#/components/schemas/{model}"
    )
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Tapewalk",
            "version": "1",
            "description": "Step through automatic differentiation, one rule at a time.",
        },
        "paths": {
            API + route.name: {route.method.lower(): _operation(route, whole["properties"])}
            for route in routes
        },
        "components": {"schemas": whole["$defs"]},
    }


def _operation(route: Route, schemas: dict[str, Schema]) -> Schema:
    summary, _, description = (inspect.getdoc(route.job) or "").partition("\n")
    content = {route.media_type: {"schema": schemas[f"{route.name} reply"]}}
    operation: Schema = {
        "operationId": route.name.replace(".", "_"),
        "summary": summary,
        "description": description.strip(),
        "responses": {"200": {"description": "The reply.", "content": content}},
    }
    model = request_model(route.job)
    if model is None:
        return operation
    error = {JSON: {"schema": schemas["error"]}}
    for status, meaning in ERRORS.items():
        operation["responses"][status] = {"description": meaning, "content": error}
    if route.method == "POST":
        bodies = {JSON: {"schema": schemas[f"{route.name} request"]}, "text/plain": PLAIN_PROGRAM}
        operation["requestBody"] = {"required": True, "content": bodies}
    else:
        query = model.model_json_schema()
        required = query.get("required", [])
        operation["parameters"] = [
            {"name": name, "in": "query", "required": name in required, "schema": schema}
            for name, schema in query["properties"].items()
        ]
    return operation


if __name__ == "__main__":
    print(json.dumps(openapi(), indent=2))
