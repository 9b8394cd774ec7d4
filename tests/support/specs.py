"""Holds a fake, and the client that talks to it, to a vendor's OpenAPI file.

    checker = Checker("outline.openapi.json", prefix="/api")
    checker.exchange("POST", "/api/documents.info", request_body, 200, reply_body)  # in the fake, for each request
    checker.verify()  # when the fake stops

A fake answers on another thread, where an exception would fail nothing, so violations are collected and `verify`
raises them. Without the spec files nothing is checked; a test that is about conformance calls `checker.require()`.
"""

import json
import re
from functools import cache
from urllib.parse import parse_qs, unquote, urlsplit

from jsonschema import Draft4Validator, Draft202012Validator
from jsonschema.exceptions import best_match

from support.needs import REPOSITORY, shared_data

FOLDER = REPOSITORY.parent / "shared" / "data" / "specs"


class Checker:
    def __init__(self, file, *, prefix="", unlisted=(429,), extra_parameters=(), patch=None):
        """`prefix` comes before the spec's paths. `unlisted` statuses and `extra_parameters` are known gaps in it.

        `patch(document)` mends the spec where it is known to be wrong. It should be a module-level function, since
        the result is cached by it.
        """
        self.file, self.prefix = file, prefix
        self.unlisted, self.extra_parameters = set(unlisted), set(extra_parameters)
        self.spec = _load(file, patch) if (FOLDER / file).exists() else None
        self.violations = []
        self.checked = set()
        """The operations that were seen, as `GET /pages/{id}`."""

    def require(self):
        shared_data("specs", self.file)

    def exchange(self, method, target, body, status, reply, *, headers=None):
        """Check one request and its reply. `target` is the path with its query. Bodies are parsed JSON or None."""
        if self.spec is None:
            return
        url = urlsplit(target)
        found = url.path.startswith(self.prefix) and self.spec.find(method, url.path[len(self.prefix) :])
        if not found:
            self.violations.append(f"{method} {target}: no such operation")
            return
        operation, in_path = found
        self.checked.add(operation.name)
        query = parse_qs(url.query, keep_blank_values=True)
        query = {name: values for name, values in query.items() if name not in self.extra_parameters}
        faults = [*operation.parameter_faults(in_path, query, headers), *operation.body_faults(body)]
        if status not in self.unlisted:
            faults += operation.reply_faults(status, reply)
        self.violations += [f"{method} {target}: {fault}" for fault in faults]

    def verify(self):
        assert not self.violations, f"Violations of {self.file}:\n" + "\n".join(dict.fromkeys(self.violations))


@cache
def _load(file, patch):
    document = json.loads((FOLDER / file).read_bytes())
    if patch:
        patch(document)
    return _Spec(document)


class _Spec:
    def __init__(self, document):
        self.document = document
        self._old = document["openapi"].startswith("3.0")
        if self._old:
            _allow_nulls(document)
        self._root = (Draft4Validator if self._old else Draft202012Validator)(document)
        templates = sorted(document["paths"], key=lambda template: template.count("{"))
        self._routes = [(template, _pattern(template)) for template in templates]
        self._operations = {}

    def find(self, method, path):
        for template, pattern in self._routes:
            if method.lower() in self.document["paths"][template] and (match := pattern.fullmatch(path)):
                if (method, template) not in self._operations:
                    self._operations[method, template] = _Operation(self, method, template)
                names = re.findall(r"\{(.*?)\}", template)
                return self._operations[method, template], dict(zip(names, map(unquote, match.groups()), strict=True))
        return None

    def follow(self, node):
        while "$ref" in node:
            steps, node = node["$ref"].split("/")[1:], self.document
            for step in steps:
                node = node[step.replace("~1", "/").replace("~0", "~")]
        return node

    def faults(self, what, schema, value):
        error = best_match(self._root.evolve(schema=schema).iter_errors(value))
        return [f"{what} at {error.json_path}: {error.message[:300]}"] if error else []


class _Operation:
    def __init__(self, spec, method, template):
        item = spec.document["paths"][template]
        self.spec, self.name, self.node = spec, f"{method} {template}", item[method.lower()]
        declared = map(spec.follow, [*item.get("parameters", ()), *self.node.get("parameters", ())])
        self.parameters = {(each["in"], each["name"]): each for each in declared if "name" in each}

    def parameter_faults(self, in_path, query, headers):
        given = {("path", name): [value] for name, value in in_path.items()}
        given |= {("query", name): values for name, values in query.items()}
        faults = [f"unknown parameter {name}" for name in query if ("query", name) not in self.parameters]
        sent = {name.lower(): value for name, value in (headers or {}).items()}
        for (place, name), parameter in self.parameters.items():
            if place == "header" and name.lower() in sent:
                given[place, name] = [sent[name.lower()]]
            if (place, name) in given:
                schema = parameter.get("schema", {})
                faults += self.spec.faults(f"parameter {name}", schema, self._typed(given[place, name], schema))
            elif parameter.get("required") and (place == "query" or (place == "header" and headers is not None)):
                faults.append(f"parameter {name} is missing")
        return faults

    def _typed(self, values, schema):
        schema = self.spec.follow(schema)
        kind = schema.get("type")
        if kind == "array":
            items = self.spec.follow(schema.get("items", {}))
            return [self._typed([item], items) for value in values for item in value.split(",")]
        if len(values) > 1:
            return values
        if kind in ("integer", "number") and re.fullmatch(r"-?\d+", values[0]):
            return int(values[0])
        return {"true": True, "false": False}.get(values[0], values[0]) if kind == "boolean" else values[0]

    def body_faults(self, body):
        declared = self.spec.follow(self.node.get("requestBody", {}))
        if body is None:
            return ["the body is missing"] if declared.get("required") else []
        if not declared:
            return ["it takes no body"]
        return self.spec.faults("body", _json_schema(declared), body)

    def reply_faults(self, status, reply):
        replies = self.node.get("responses", {})
        declared = next(
            (replies[key] for key in (str(status), f"{status // 100}XX", "default") if key in replies), None
        )
        if declared is None:
            return [f"status {status} is not listed"]
        return self.spec.faults(f"reply {status}", _json_schema(self.spec.follow(declared)), reply)


def _json_schema(declared):
    content = declared.get("content", {})
    return next((each.get("schema", {}) for kind, each in content.items() if "json" in kind or kind == "*/*"), {})


def _pattern(template):
    return re.compile("([^/]+)".join(map(re.escape, re.split(r"\{.*?\}", template))))


def _allow_nulls(node):
    """OpenAPI 3.0 says `nullable`, which JSON Schema does not know."""
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        _allow_nulls(child)
    if isinstance(node, dict) and node.get("nullable") is True:
        strict = {key: value for key, value in node.items() if key != "nullable"}
        node.clear()
        node["anyOf"] = [strict, {"type": "null"}]
