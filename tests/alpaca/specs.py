"""Requests and replies, checked against the OpenAPI specs that the server ships."""

import json
import re
from datetime import datetime
from functools import cache
from importlib.resources import files

from jsonschema import Draft202012Validator, FormatChecker

FORMATS = FormatChecker(["date", "uuid"])
# The specs call these timestamps, and Alpaca's own examples and descriptions use plain dates too.
FORMATS.checks("date-time", ValueError)(
    lambda value: not isinstance(value, str) or datetime.fromisoformat(value)
)


@cache
def _specs():
    folder = files("alpaca_mcp_server") / "specs"
    return [
        json.loads((folder / f"{name}-api.json").read_text("utf-8")) for name in ("trading", "market-data")
    ]


def _inline(node, spec):
    if isinstance(node, list):
        return [_inline(each, spec) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        target = spec
        for part in node["$ref"].split("/")[1:]:
            target = target[part]
        return _inline(target, spec)
    return {key: _inline(value, spec) for key, value in node.items() if key not in ("example", "examples")}


@cache
def _operation(method, template):
    spec = next(spec for spec in _specs() if template in spec["paths"])
    route = spec["paths"][template]
    operation = _inline(route[method.lower()], spec)
    operation["parameters"] = _inline(route.get("parameters", []), spec) + operation.get("parameters", [])
    return operation


def _errors(value, schema):
    found = Draft202012Validator(schema, format_checker=FORMATS).iter_errors(value)
    return [f"{error.json_path}: {error.message:.200}" for error in found]


def _typed(text, schema):
    if schema.get("type") == "array":
        return text.split(",")
    is_literal = schema.get("type") in ("integer", "number", "boolean")
    return json.loads(text) if is_literal and re.fullmatch(r"true|false|[0-9]+(\.[0-9]+)?", text) else text


def request_errors(method, template, given, body):
    """`given` holds the query's and the path's parameters."""
    operation = _operation(method, template)
    known = {each["name"]: each for each in operation["parameters"]}
    errors = [
        f"{name} is missing" for name, each in known.items() if each.get("required") and name not in given
    ]
    for name, text in given.items():
        schema = known[name]["schema"] if name in known else False
        errors += [f"{name}: {error}" for error in _errors(_typed(text, schema or {}), schema)]
    if "requestBody" in operation:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        errors += _errors(body, schema | {"additionalProperties": False})
    return errors


def reply_errors(method, template, reply):
    schema = _operation(method, template)["responses"]["200"]["content"]["application/json"]["schema"]
    return _errors(_as_specified(reply) if template.startswith("/v2/orders") else reply, schema)


def _as_specified(order):
    """Real multi-leg orders leave blank some fields that the schema says cannot be, as its examples show."""
    if isinstance(order, list):
        return [_as_specified(each) for each in order]
    kept = {key: value for key, value in order.items() if value != "" and key != "legs"}
    return kept | ({"legs": _as_specified(order["legs"])} if order.get("legs") else {})
