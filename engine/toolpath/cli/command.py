"""The `@command` decorator: shared groups of options, and one way to print a result and exit."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import typer

from toolpath.cli.output import say, say_json, warn

F = TypeVar("F", bound=Callable[..., Any])

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Result:
    """`--json` prints `data`, and otherwise `text` is printed, if there is any. With `failed` the exit status is 1.

    The `footer` follows the text. After JSON it goes to standard error.
    """

    data: Any
    text: str | Iterable[str] | None = None
    failed: bool = False
    footer: str = ""

    def print(self, as_json: bool) -> None:
        if as_json or self.text is None:
            say_json(self.data)
        else:
            for line in [self.text] if isinstance(self.text, str) else self.text:
                say(line)
        if self.footer:
            (warn if as_json or self.text is None else say)(self.footer)
        raise typer.Exit(self.failed)


@dataclass(frozen=True)
class MadeBy:
    """In `Annotated`: the argument is what `factory` returns, and the factory's parameters are the command's too."""

    factory: Callable[..., Any]


def command(app: typer.Typer, name: str | None = None) -> Callable[[F], F]:
    """Returns a decorator that adds a command. A command that returns a `Result` gets `--json`."""

    def add(function: F) -> F:
        options = {each.name: each for each in _options(function)}
        if inspect.signature(function).return_annotation is Result:
            options["as_json"] = inspect.Parameter(
                "as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=AsJson
            )

        @functools.wraps(function)
        def run(**given: Any) -> None:
            with contextlib.ExitStack() as stack:
                if result := _call(function, given, stack):
                    result.print(given["as_json"])

        run.__signature__ = inspect.Signature([*options.values()])  # type: ignore[attr-defined]
        run.__annotations__ = {key: each.annotation for key, each in options.items()}
        app.command(name)(run)
        return function

    return add


def _factory_of(parameter: inspect.Parameter) -> Callable[..., Any] | None:
    notes = getattr(parameter.annotation, "__metadata__", ())
    return next((note.factory for note in notes if isinstance(note, MadeBy)), None)


def _options(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    """Yields a function's own parameters, and then those of its factories."""
    parameters = list(inspect.signature(function).parameters.values())
    yield from (each.replace(kind=each.KEYWORD_ONLY) for each in parameters if not _factory_of(each))
    for factory in filter(None, map(_factory_of, reversed(parameters))):
        yield from _options(factory)


def _call(function: Callable[..., Any], given: dict[str, Any], stack: contextlib.ExitStack) -> Any:
    """Returns the function's result. `stack` closes what its factories opened, such as a catalog."""
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        factory = _factory_of(parameter)
        arguments[name] = _call(factory, given, stack) if factory else given[name]
        if factory and isinstance(arguments[name], contextlib.AbstractContextManager):
            stack.push(arguments[name])
    return function(**arguments)
