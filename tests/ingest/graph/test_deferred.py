import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from toolpath import Hit, ToolSchema


@pytest.fixture
def hit(shop):
    return shop.search("refundOrder")[0]


USES = {
    "itself": lambda tool: tool,
    "dump": lambda tool: tool.model_dump(),
    "json": lambda tool: tool.model_dump_json(exclude_unset=True),
    "repr": repr,
    "fields": dict,
    "vars": vars,
    "copy": copy.copy,
    "deep copy": copy.deepcopy,
    "updated copy": lambda tool: tool.model_copy(update={"output_schema": None}),
    "pickle": lambda tool: pickle.loads(pickle.dumps(tool)),
    "basis": lambda tool: tool.effect_basis,
    "mcp": lambda tool: tool.export("mcp"),
    "strict": lambda tool: tool.export("openai", strict=True),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_hits_tool_is_the_stored_one_whatever_its_first_use(shop, hit, use):
    assert use(hit.tool) == use(shop.tool("refundOrder"))


def test_a_hit_dumps_its_whole_tool(shop, hit):
    assert isinstance(hit.tool, ToolSchema)
    assert Hit.model_validate_json(hit.model_dump_json()).tool == shop.tool("refundOrder")


def test_changes_stay_with_the_hit_that_had_them(shop, hit):
    hit.tool.parameters["properties"].clear()
    hit.tool.output_schema = None
    hit.tool.metadata.api_contract.consumes.clear()
    assert (hit.tool.parameters["properties"], hit.tool.output_schema) == ({}, None)
    assert shop.tool("refundOrder") == shop.search("refundOrder")[0].tool != hit.tool


def test_threads_that_share_a_hit_see_one_metadata(hit):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: id(hit.tool.metadata), range(8)))) == 1
