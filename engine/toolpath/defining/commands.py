"""A register of Python commands for a model, some of whose parameters the application binds."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from toolpath.defining.functions import call_with
from toolpath.query.references import literal
from toolpath.query.validation import member_problems
from toolpath_cypher.errors import InputError, NotFoundError, ParameterError, ReturnableError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.python import Function, describe, hints_of, schema_of

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    description: str
    optional: bool

    def to_json(self) -> Json:
        return schema_of(self.type, "input") | {"description": self.description}


@dataclass(frozen=True)
class Command:
    name: str
    function: Callable[..., Any]
    parameters: dict[str, Parameter]
    bindable_parameters: set[str]
    description: str
    tool: ToolSchema = field(init=False, repr=False)

    def __post_init__(self) -> None:
        descriptions = {name: each.description for name, each in self.parameters.items() if each.description}
        tool = describe(
            self.function,
            description=self.description,
            parameter_descriptions=descriptions,
            hidden=self.bindable_parameters,
        )
        tool.name = tool.operation = self.name
        object.__setattr__(self, "tool", tool)

    def parameters_to_json(self) -> Json:
        return {"required": [], **self.tool.parameters}

    def to_json(self) -> Json:
        function = {"name": self.name, "description": self.tool.description, "parameters": self.parameters_to_json()}
        return {"type": "function", "function": function}


class CommandRegister:
    """Collects commands. A model neither sees nor sets a parameter named in `bindable_parameters`."""

    def __init__(self, bindable_parameters: Iterable[str] = ()) -> None:
        self.bindable_parameters = (
            {bindable_parameters} if isinstance(bindable_parameters, str) else set(bindable_parameters)
        )
        self.commands: dict[str, Command] = {}

    def register(
        self, description: str = "", parameter_descriptions: Mapping[str, str] | None = None
    ) -> Callable[[F], F]:
        """A decorator that adds a function. Each parameter that is not bindable needs a type hint."""

        def add(function: F) -> F:
            hints, signature = hints_of(function), inspect.signature(function).parameters
            parameters = {
                name: self.parameter_of_inspected(
                    each.replace(annotation=hints.get(name, each.empty)), parameter_descriptions or {}
                )
                for name, each in signature.items()
                if name not in self.bindable_parameters
            }
            bindable = self.bindable_parameters & signature.keys()
            self.commands[function.__name__] = Command(function.__name__, function, parameters, bindable, description)
            return function

        return add

    @staticmethod
    def parameter_of_inspected(p: inspect.Parameter, descriptions: Mapping[str, str]) -> Parameter:
        if p.annotation is p.empty:
            raise InputError(f"The parameter {p.name} has no type hint.")
        return Parameter(p.name, p.annotation, descriptions.get(p.name, ""), p.default is not p.empty)

    def to_json(self) -> list[Json]:
        """Returns the commands as Mistral's and OpenAI's `tools=`."""
        return [command.to_json() for command in self.commands.values()]

    def bind(self, **bound_parameters: Any) -> "BoundCommandRegister":
        return BoundCommandRegister(self, bound_parameters)

    def __toolpath_functions__(self) -> list[Function]:
        return self.bind().__toolpath_functions__()


class BoundCommandRegister:
    """A register with its bindable parameters set. `bound["name"](**arguments)` runs a command."""

    def __init__(self, command_register: CommandRegister, bound_parameters: Mapping[str, Any]) -> None:
        if unknown := bound_parameters.keys() - command_register.bindable_parameters:
            raise InputError(f"{min(unknown)} is not a bindable parameter.")
        self.command_register = command_register
        self.bound_parameters = dict(bound_parameters)

    def __getitem__(self, name: str) -> Callable[..., Any]:
        if name not in self.command_register.commands:
            raise UnknownCommandError(f"There is no command {name!r}.")
        return self.bind_command(self.command_register.commands[name])

    def bind_command(self, command: Command) -> Callable[..., Any]:
        """Returns the command as the model calls it: checked, bound, and with returnable errors as text."""

        def run(**kwargs: Any) -> Any:
            try:
                return self._call(command, kwargs)
            except ReturnableError as error:
                return self.handle_returnable_error(error)

        async def run_async(**kwargs: Any) -> Any:
            try:
                return await self._call(command, kwargs)
            except ReturnableError as error:
                return self.handle_returnable_error(error)

        return run_async if inspect.iscoroutinefunction(command.function) else run

    def bind_parameters(self, bindable_parameters: Iterable[str], kwargs: Json) -> Json:
        return kwargs | {
            name: self.bound_parameters[name] for name in bindable_parameters if name in self.bound_parameters
        }

    def check_parameters(self, command: Command, kwargs: Json) -> None:
        check_arguments(command.tool, kwargs)

    def to_json(self) -> list[Json]:
        return self.command_register.to_json()

    def handle_returnable_error(self, error: ReturnableError) -> Any:
        """Returns what the model gets for an error. Override this to change it."""
        return str(error)

    def __toolpath_functions__(self) -> list[Function]:
        def runner(command: Command) -> Callable[..., Any]:
            return lambda **kwargs: self._call(command, kwargs)

        return [Function(command.tool, runner(command)) for command in self.command_register.commands.values()]

    def _call(self, command: Command, kwargs: Json) -> Any:
        if bound := kwargs.keys() & self.command_register.bindable_parameters:
            raise ParameterError(f"Unknown parameter {min(bound)}")
        self.check_parameters(command, kwargs)
        signature = inspect.signature(command.function).parameters
        for name in sorted(command.bindable_parameters - self.bound_parameters.keys()):
            if signature[name].default is inspect.Parameter.empty:
                raise InputError(f"{command.name} needs {name} to be bound.")
        return call_with(command.function, kwargs, self.bind_parameters(command.bindable_parameters, {}))


class UnknownCommandError(NotFoundError, KeyError):
    __str__ = NotFoundError.__str__


def check_arguments(tool: ToolSchema, arguments: Json) -> None:
    is_closed = not tool.parameters.get("additionalProperties")
    for problem in member_problems(literal(arguments), tool.parameters, (), is_closed=is_closed):
        prefix = {"missing_parameter": "Missing", "unknown_parameter": "Unknown"}.get(problem.code)
        if problem.is_error:
            raise ParameterError(
                f"{prefix} parameter {'.'.join(map(str, problem.path))}" if prefix else problem.message
            )
