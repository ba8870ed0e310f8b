"""What the rules make of a request for a given tool."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import array, lines, operation, parameter, record, spec
from toolpath.search.clauses import requests_of
from toolpath.search.tokens import tokens_of


@pytest.fixture(scope="module")
def library(new_catalog):
    book, person = record("Book", id="integer", title="string"), record("Person", id="integer", name="string")
    book_id, person_id = parameter("book_id", "path", "integer"), parameter("person_id", "path", "integer")
    chapter = [book_id, parameter("chapter_number", "path", "integer")]
    dated = record("Book", id="integer", title="string", created_at="string")
    paths = {
        "/books/search": {"get": operation("searchBooks", "Search books", array(book), [parameter("q")])},
        "/books/popular": {"get": operation("popularBooks", "List popular books", array(book))},
        "/books/{book_id}/quotes": {"get": operation("listQuotes", "List a book's quotes", None, [book_id])},
        "/books/{book_id}/authors": {"get": operation("listAuthors", "List its authors", array(person), [book_id])},
        "/books/{book_id}/chapters/{chapter_number}": {"get": operation("getChapter", "Get a chapter", None, chapter)},
        "/people/search": {"get": operation("searchPeople", "Search people", array(person), [parameter("q")])},
        "/people/{person_id}/photo": {"get": operation("getPhoto", "Get a person's photo", None, [person_id])},
        "/people/{person_id}/books": {"get": operation("listBooks", "List their books", array(dated), [person_id])},
    }
    return new_catalog(spec(paths))


@pytest.mark.parametrize(
    ("prompt", "chain"),
    [
        ("quotes of Iris Vale's latest book", ["searchPeople", "listBooks", "listQuotes"]),
        ("quotes of the most popular book", ["popularBooks", "listQuotes"]),
        ("I just read Low Tide and want some book quotes", ["searchBooks", "listQuotes"]),
        ("a photo of the author of Low Tide", ["searchBooks", "listAuthors", "getPhoto"]),
        ("a photo of Iris Vale", ["searchPeople", "getPhoto"]),
    ],
)
def test_a_name_goes_to_the_thing_that_bears_it(library, prompt, chain):
    plan = library.plan(prompt, chain[-1])
    assert [step.name for step in plan.steps] == chain
    assert "unread" not in [each.code for each in plan.diagnostics]


def test_an_ordinal_is_a_number_within_its_parent(library):
    assert lines(library.plan("the second chapter of book 7", "getChapter").steps) == [
        "var1 = getChapter(book_id=7, chapter_number=2)"
    ]


@pytest.fixture(scope="module")
def desk(new_catalog):
    ticket = record("Ticket", id="integer", title="string", closed_at="string")
    priority = parameter("priority", enum=["low", "high"])
    one = [parameter("ticket_id", "path", "integer")]
    paths = {
        "/tickets": {"get": operation("listTickets", "List open and closed tickets", array(ticket), [priority])},
        "/tickets/{ticket_id}": {"get": operation("getTicket", "Get a ticket", ticket, one)},
    }
    return new_catalog(spec(paths))


@pytest.mark.parametrize(
    ("prompt", "condition"),
    [
        ("List the tickets that are not closed", "not closed"),
        ("List the closed tickets", "closed"),
        ("List the urgent tickets", "urgent"),
        ("List the tickets from 2019", "2019"),
        ("Which tickets are overdue?", "overdue"),
        ("Overdue tickets", "Overdue"),
        ("Show me the new tickets", "new"),
        ("List my tickets", "my"),
        ("List her tickets", "her"),
        ("List the tickets whose priority is not high", "not high"),
        ("List the tickets. Only the overdue ones.", "overdue"),
        ("Get ticket 7 as it was yesterday", "yesterday"),
    ],
)
def test_a_read_asks_before_it_drops_a_condition(desk, prompt, condition):
    plan, made = desk.plan(prompt), []
    pause = desk.run(plan, lambda tool, _: made.append(tool), approve=True).finish()
    assert (bool(plan.steps), made, plan.diagnostics[0].code) == (True, [], "unread")
    assert condition in pause.message


@pytest.mark.parametrize(
    "prompt",
    [
        "List all tickets",
        "List all tikcets",
        "What tickets do we have?",
        "I'd like to see the tickets, please",
        "Show me the high priority tickets",
        "What is the title of ticket 7?",
    ],
)
def test_filler_is_no_condition(desk, prompt):
    plan = desk.plan(prompt, "getTicket" if "7" in prompt else "listTickets")
    assert (len(plan.steps), plan.slots) == (1, [])


def test_a_plural_asks_for_the_list(shop):
    assert [step.name for step in shop.plan("Show me Ada's orders").steps] == ["searchCustomers", "listOrders"]


@pytest.mark.parametrize(
    ("prompt", "values"),
    [
        ("release 3.2.0 of the top-1 app", ["3.2.0"]),
        ("share Handbook.pdf with Orchard & Pine", ["Handbook.pdf", "Orchard & Pine"]),
        ("copy .env to ../web/.env.local.", [".env", "../web/.env.local"]),
        ("give Iris Vale the Editor role", ["Iris Vale", "Editor"]),
    ],
)
def test_a_value_is_whole_and_ends_where_the_next_begins(prompt, values):
    assert [token.text for token in tokens_of(prompt) if token.is_value] == values


def test_an_address_names_the_person_and_not_a_parent(shop):
    steps = shop.plan("Show the customer of ada@example.com", "getCustomer").steps
    assert lines(steps)[0] == 'var1 = searchCustomers(email="ada@example.com")'


@given(st.text(max_size=80) | st.lists(st.sampled_from([*"\"'.,?!\n", "and ", "delete ", "Ada", "12 "])).map("".join))
def test_every_value_is_in_one_request(prompt):
    kept = [token.start for each in requests_of(prompt) for token in each.tokens + each.remarks if token.is_value]
    assert sorted(kept) == [token.start for token in tokens_of(prompt) if token.is_value]
