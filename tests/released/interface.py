"""Describe the interface of whichever wikimem is installed, and list how it breaks the promises of an older one."""

import asyncio
import inspect

import click
from mcp import Client

import wikimem.cli.app
import wikimem.mirror

PROSE = {"message", "fix", "error", "owner_origin"}


def commands(command=wikimem.cli.app.wikimem, path="wikimem"):
    """Return what each command accepts: its options by flag, and its arguments by position."""
    context = click.Context(command, **command.context_settings)
    accepted, position = {}, 0
    for parameter in command.get_params(context):
        is_option = isinstance(parameter, click.Option)
        position += not is_option
        for name in [*parameter.opts, *parameter.secondary_opts] if is_option else [f"argument {position}"]:
            accepted[name] = {
                "takes_value": not (is_option and parameter.is_flag),
                "many": parameter.multiple or parameter.nargs == -1,
                "required": parameter.required,
                "choices": list(getattr(parameter.type, "choices", ())),
            }
    found = {path: accepted}
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= commands(command.get_command(context, name), f"{path} {name}")
    return found


def command_breaks(old, new):
    yield from (f"{path} is gone" for path in old.keys() - new.keys())
    for path in old.keys() & new.keys():
        yield from (f"{path}: {name} is gone" for name in old[path].keys() - new[path].keys())
        for name, now in new[path].items():
            was = old[path].get(name)
            if now["required"] and not (was and was["required"]):
                yield f"{path}: {name} has become required"
            if was and (
                was["takes_value"] != now["takes_value"]
                or was["many"] > now["many"]
                or (now["choices"] and not (was["choices"] and set(was["choices"]) <= set(now["choices"])))
            ):
                yield f"{path}: {name} accepts less"


def tools(server):
    """Return the input schema of each MCP tool."""

    async def ask():
        async with Client(server) as client:
            return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    return asyncio.run(ask())


def tool_breaks(old, new):
    from jsonschema import Draft202012Validator  # Only the tests need it, not the release that is recorded.

    examples = {"string": ["", "text"], "boolean": [True, False], "array": [[], ["a"]], "object": [{}, {"due": "3d"}]}
    yield from (f"{name} is gone" for name in old.keys() - new.keys())
    for name in old.keys() & new.keys():
        if added := set(new[name].get("required", ())) - set(old[name].get("required", ())):
            yield f"{name} now requires {sorted(added)}"
        for key, was in old[name]["properties"].items():
            now = new[name].get("properties", {}).get(key)
            if now is None:
                yield f"{name}: {key} is gone"
            elif not all(map(Draft202012Validator(now).is_valid, was.get("enum") or examples[was["type"]])):
                yield f"{name}: {key} accepts less"


def functions():
    """Return the parameters of each public Python function, as [name, may be positional, default]."""
    public = {name: getattr(wikimem.mirror, name) for name in wikimem.mirror.__all__}
    return {
        name: [
            [p.name, p.kind != p.KEYWORD_ONLY, "required" if p.default is p.empty else repr(p.default)]
            for p in inspect.signature(function).parameters.values()
        ]
        for name, function in public.items()
    }


def function_breaks(old, new):
    yield from (f"{name} is gone" for name in old.keys() - new.keys())
    for name in old.keys() & new.keys():
        was, now = ({key: default for key, _, default in side[name]} for side in (old, new))
        before, after = ([key for key, is_positional, _ in side[name] if is_positional] for side in (old, new))
        if after[: len(before)] != before or not was.keys() <= now.keys():
            yield f"{name} has lost or moved a parameter"
        for key, default in now.items():
            if (was[key] not in ("required", default)) if key in was else default == "required":
                yield f"{name}: {key} has another default, or none"


def json_keys(value, path=""):
    """Return every key of a JSON value with its type, such as `.files[].name: str`. A null shows only the key."""
    kind = "number" if type(value) in (int, float) else type(value).__name__
    found = {path} if value is None else {path, f"{path}: {kind}"}
    if isinstance(value, dict):
        return found.union(*(json_keys(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return found.union(*(json_keys(item, f"{path}[]") for item in value))
    return found


def lost_values(old, new, path=""):
    """List where `new` differs from `old`, apart from added keys and reworded messages."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - PROSE:
            yield from lost_values(old[key], new.get(key, "(no such key)"), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from lost_values(*pair, f"{path}[{number}]")
    elif old != new:
        yield f"{path}: {old!r} became {new!r}"
