"""A tool is found by its examples."""

import pytest

from helpers import cypher, names
from toolpath import ToolSchema

ASKED = "What does Initech still owe us?"


def tools(*examples):
    return [
        ToolSchema(name="ar_aging", operation="ar_aging", description="Runs report 7.", examples=list(examples)),
        ToolSchema(name="list_companies", operation="list_companies", description="Lists companies."),
        ToolSchema(name="pay_bill", operation="pay_bill", description="Pays a supplier's bill."),
    ]


def vector_of(catalog):
    return cypher("MATCH (t:ToolSchema {toolpath_key: $catalog + 'ar_aging'}) RETURN t.embedding AS v", catalog)[0]["v"]


def test_examples_count_while_a_tool_has_them(catalog):
    catalog.ingest(tools(), "books")
    plain = vector_of(catalog)
    assert names(catalog.search(ASKED, 1)) != ["ar_aging"]

    assert catalog.ingest(tools("overdue invoices", "Who\nowes us money?", " "), "books").changed == ["ar_aging"]
    best = catalog.search(ASKED)[0]
    assert (best.tool.name, best.evidence.matched_terms) == ("ar_aging", ["owe"])
    assert names(catalog.search("settle the invoice from our supplier", 1)) == ["pay_bill"]

    taught = vector_of(catalog)
    catalog.reembed()
    assert vector_of(catalog) == pytest.approx(taught, abs=1e-5)
    assert taught != pytest.approx(plain, abs=1e-2)

    catalog.ingest(tools(), "books")
    assert vector_of(catalog) == pytest.approx(plain, abs=1e-5)
