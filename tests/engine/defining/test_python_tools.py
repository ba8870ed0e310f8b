import pytest

from toolpath import (
    BoundCommandRegister,
    CommandRegister,
    InputError,
    ParameterError,
    PythonExecutor,
    ReturnableError,
    Tool,
)

commands = CommandRegister(bindable_parameters=("ledger",))


@commands.register(description="Get a payment's status", parameter_descriptions={"payment_id": "The payment."})
def get_status(*, ledger: dict, payment_id: str, verbose: bool = False) -> str:
    if payment_id not in ledger:
        raise ReturnableError("NotFound", "no such payment")
    return ledger[payment_id]


def test_a_model_neither_sees_nor_sets_a_bound_parameter():
    function = commands.to_json()[0]["function"]
    assert (list(function["parameters"]["properties"]), function["parameters"]["required"]) == (
        ["payment_id", "verbose"],
        ["payment_id"],
    )
    run = commands.bind(ledger={"p1": "paid"})["get_status"]
    assert run(payment_id="p1") == "paid"
    assert run(payment_id="p1", ledger={}) == "ParameterError: Unknown parameter ledger"
    assert run() == "ParameterError: Missing parameter payment_id"
    assert run(payment_id=["$a$"]).startswith("ParameterError: payment_id is")
    assert run(payment_id="p2") == "NotFound: no such payment"


def test_mistakes_of_the_programmer_raise():
    with pytest.raises(KeyError):
        commands.bind(ledger={})["nope"]
    with pytest.raises(InputError, match="type hint"):
        commands.register()(lambda x: x)
    with pytest.raises(InputError, match="to be bound"):
        commands.bind()["get_status"](payment_id="p1")


def test_the_error_handler_can_be_overridden():
    class Quiet(BoundCommandRegister):
        def handle_returnable_error(self, error):
            return {"error": error.error_type}

    assert Quiet(commands, {"ledger": {}})["get_status"](payment_id="p") == {"error": "NotFound"}


@Tool.define("get_weather", "Look up the weather for a city")
def weather(tool):
    tool.param("city", "string", "The city", required=True)
    tool.param("units", str, enum=["C", "F"])
    tool.run(lambda city, units="C": {"city": city, "units": units})


def test_a_defined_tool():
    assert weather.call({"city": "Bern"}) == '{"city": "Bern", "units": "C"}'
    assert weather.to_schema()["parameters"]["required"] == ["city"]
    with pytest.raises(ParameterError):
        weather.call({"city": "Bern", "units": "K"})


def test_both_can_be_ingested_planned_and_run(catalog):
    tools = [commands.bind(ledger={"pay_1": "paid"}), weather]
    catalog.ingest(tools)
    assert "ledger" not in catalog.tool("get_status").model_dump_json()

    def result(goal):
        return catalog.run(catalog.plan(goal), PythonExecutor(*tools)).finish().result

    assert result("What is the weather in Bern?") == {"city": "Bern", "units": "C"}
    assert result("What is the status of payment pay_1?") == "paid"
