import pytest

from toolpath.integration import refract


@refract()
def echo(text: str | list[str]):
    return text


@pytest.mark.parametrize(
    "text",
    [
        "$HOME",
        "$x$",
        "$a$ and $b$",
        "$100-$200",
        r"a\$b",
        "$$",
        "$user.name$",
        "${a}$b$",
        "$var1",
        "cost: $var1$",
        ["$x$"],
    ],
)
def test_a_plain_dollar_is_left_alone(text, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "not a uri")
    assert echo(text) == text


def test_only_what_memory_holds_is_a_reference():
    assert echo("$who$ owes $x$ or $5", memory={"who": "Ada"}) == "Ada owes $x$ or $5"
    assert echo("$who", memory={"who": "Ada"}) == "$who"
