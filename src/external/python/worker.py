"""Runs one file's functions for snout. `../worker.rs` describes the conversation, and `../wire.rs` the values."""

from __future__ import annotations

import builtins
import marshal
import os
import sys
import types

# Importing `typing` would double the time that a worker takes to start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    Function = Callable[..., Any]

TYPE_NUMBERS = {
    "boolean": 5, "int": 10, "long": 15, "float": 20, "double": 25, "datetime": 30, "bytearray": 50,
    "chararray": 55, "biginteger": 65, "bigdecimal": 70, "map": 100, "tuple": 110, "bag": 120,
}  # fmt: skip
PYTHON_2_NAMES = {"unicode": str, "basestring": str, "long": int, "xrange": range, "unichr": chr}
PYTHON_2_SYNTAX = (
    r"""\b(print|exec)\s+[^\s(=]|\bexcept\b.*,\s*\w+\s*:|\braise\s+\w+\s*,|<>|`|\b\d+L\b|\b0\d+|\bur['"]"""
)


class Bytes(bytes):
    """A bytearray, with the method that Jython's arrays have."""

    def tostring(self) -> str:
        return self.decode(errors="replace")

    __str__ = tostring


class FieldSchema:
    def __init__(self, alias: str | None, keyword: str, inner: Sequence[Any] | None) -> None:
        self.alias, self.type = alias, TYPE_NUMBERS[keyword]
        self.schema = None if inner is None else Schema(inner)

    def encoded(self) -> tuple[Any, ...]:
        keyword = next((keyword for keyword, number in TYPE_NUMBERS.items() if number == self.type), "bytearray")
        return self.alias, keyword, self.schema and self.schema.encoded()


class Schema:
    """What a schema function is given, with the methods of Pig's class."""

    def __init__(self, fields: Sequence[Any]) -> None:
        self.fields = [FieldSchema(*field) for field in fields]

    def size(self) -> int:
        return len(self.fields)

    def getField(self, index: int) -> FieldSchema:
        return self.fields[index]

    def getFields(self) -> list[FieldSchema]:
        return self.fields

    def encoded(self) -> tuple[Any, ...]:
        return tuple(field.encoded() for field in self.fields)


def decorator(attribute: str) -> Callable[[str], Callable[[Function], Function]]:
    def with_value(value: str) -> Callable[[Function], Function]:
        def mark(function: Function) -> Function:
            setattr(function, attribute, value)
            return function

        return mark

    return with_value


def from_wire(value: Any) -> Any:
    kind = type(value)
    if kind is bytes:
        return Bytes(value)
    if kind is dict:
        return {key: from_wire(item) for key, item in value.items()}
    if kind is tuple and value and value[0] is ...:
        return from_marked(*value[1:])
    return kind(map(from_wire, value)) if kind is tuple or kind is list else value


def from_marked(content: Any, zone: str | None = None, offset: int = 0) -> Any:
    from datetime import datetime, timedelta, timezone
    from decimal import Decimal

    if zone is None:
        return Decimal(content)
    clock = datetime(1970, 1, 1, tzinfo=timezone(timedelta(milliseconds=offset)))
    return clock + timedelta(milliseconds=content + offset)


def to_wire(value: Any) -> Any:
    """The value in the types that `marshal` writes, which leave out subclasses."""
    import numbers
    from collections.abc import Iterable, Mapping
    from datetime import date, datetime, timezone
    from decimal import Decimal

    if value is None or isinstance(value, (bool, bytes, bytearray)):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Decimal):
        return ..., str(value)
    if isinstance(value, date):
        time = value if isinstance(value, datetime) else datetime.combine(value, datetime.min.time())
        time = time.replace(tzinfo=time.tzinfo or timezone.utc)  # noqa: UP017 - `UTC` needs Python 3.11.
        return ..., round(time.timestamp() * 1000), time.strftime("%z")
    if isinstance(value, Mapping):
        return {str(key): to_wire(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return (tuple if isinstance(value, tuple) else list)(map(to_wire, value))
    raise TypeError(f"it gave a {type(value).__name__}, which is none of Pig's types")


class Worker:
    def __init__(self) -> None:
        self.module: dict[str, Any] = {}
        self.instances: dict[int, Any] = {}
        self.results: list[Any] | None = None

    def handle(self, verb: str, instance: int, arguments: Sequence[Any]) -> Any:
        self.results = None
        if verb == "open":
            name, path, source = arguments
            if not self.module:
                self.module = self.run(path, bytes(source))
            self.instances[instance] = self.module.get(name)
        elif verb == "call":
            return self.call(self.instances[instance], *arguments)
        elif verb == "schema":
            return self.schema(self.instances[instance], *arguments)
        elif verb == "list":
            return tuple(describe(*item) for item in self.module.items() if isinstance(item[1], types.FunctionType))
        elif verb == "close":
            del self.instances[instance]
        return None

    def run(self, path: str, source: bytes) -> dict[str, Any]:
        sys.path.insert(1, os.path.dirname(path))
        module = types.ModuleType(os.path.basename(path).removesuffix(".py"))
        module.__file__ = path
        sys.modules.setdefault(module.__name__, module)
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))  # noqa: S102
        return vars(module)

    def schema(self, function: Function, fields: Sequence[Any] | None) -> Any:
        name = getattr(function, "outputSchemaFunction", None)
        if name is None:
            return getattr(function, "outputSchema", None)
        named = (other for other in self.module.values() if getattr(other, "schemaFunction", None) == name)
        declared = (next(named, None) or self.module[name])(None if fields is None else Schema(fields))
        return declared.encoded() if isinstance(declared, Schema) else declared

    def call(self, function: Function, rows: int, is_spread: bool, columns: Sequence[Any]) -> tuple[Any, ...]:
        # The results so far tell which row failed.
        results: list[Any] = []
        self.results = results
        if is_spread or not columns:
            results.extend(function(*row) for row in (columns[0] if is_spread else [()] * rows))
        else:
            results.extend(map(function, *columns))
        if len(results) < rows:
            raise RuntimeError("it raised StopIteration")
        self.results = None
        return tuple(results)

    def reply(self, request: bytes) -> bytes:
        try:
            message = marshal.loads(request)
            result = self.handle(*(from_wire(message) if request[-1] else message))
            try:
                return marshal.dumps(("ok", (), result), 2)
            except ValueError:
                return marshal.dumps(("ok", (), to_wire(result)), 2)
        except BaseException as failure:  # noqa: BLE001 - even `sys.exit` only fails the job.
            text, missing = explain(failure)
            return marshal.dumps(("error", (), (text, None if self.results is None else len(self.results), missing)), 2)


def describe(name: str, function: types.FunctionType) -> tuple[str, str, bool]:
    """Its name, its help, and whether it needs an argument."""
    params = function.__code__.co_varnames[: function.__code__.co_argcount]
    schema = getattr(function, "outputSchema", "bytearray")
    doc = " ".join((function.__doc__ or "").split())
    return name, f"({', '.join(params)}) -> {schema}\n{doc}".strip(), len(params) > len(function.__defaults__ or ())


def explain(failure: BaseException) -> tuple[str, str | None]:
    """The exception with the user's own frames, and what is missing if anything is."""
    import re
    import traceback

    frames = [(frame.filename, frame.lineno, frame.name) for frame in traceback.extract_tb(failure.__traceback__)]
    text, missing = f"{type(failure).__name__}: {failure}", None
    if isinstance(failure, SyntaxError):
        text += f"\n    {(failure.text or '').strip()}"
        missing = "python2" if re.search(PYTHON_2_SYNTAX, failure.text or "") else None
    elif isinstance(failure, ModuleNotFoundError):
        missing = (failure.name or "").split(".")[0]
    own = [f"\n    at {name} ({os.path.relpath(path)}:{line})" for path, line, name in frames if path[0] != "<"]
    return text + "".join(own[:-9:-1]), missing


def main() -> None:
    decorators = {name: decorator(name) for name in ("outputSchema", "outputSchemaFunction", "schemaFunction")}
    vars(builtins).update(decorators, **PYTHON_2_NAMES)
    sys.modules["pig_util"] = types.ModuleType("pig_util")
    vars(sys.modules["pig_util"]).update(decorators)
    incoming, outgoing = map(int, sys.argv.pop().split(","))
    worker = Worker()
    with open(incoming, "rb") as requests, open(outgoing, "wb") as replies:
        for pipe in (incoming, outgoing):
            os.set_inheritable(pipe, False)
        while length := requests.read(4):
            reply = worker.reply(requests.read(int.from_bytes(length, "little")))
            replies.write(len(reply).to_bytes(4, "little") + reply)
            replies.flush()


main()
