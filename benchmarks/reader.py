"""Plans that a language model reads from prompts. Its answers were recorded once, and are replayed in turn.

The cases are `random.Random(0).sample(requests, 100)`. The model saw the reader's messages, and no label.
"""

import json
from statistics import mean

from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from benchmarks.common import CASES, row
from benchmarks.finds import is_whole
from benchmarks.prompts import asks, tools_of, writes_wrongly
from benchmarks.wordings import eight_vendors, has, read
from toolpath import Catalog

ANSWERS = CASES / "reader-answers.jsonl"
COLUMNS = ("whole", "the target is planned", "wrong write", "needed its second try", "the gate asks")


def main(data):
    cases = {case["id"]: case for case in read(data / "requests" / "requests.jsonl")}
    model = Replay()
    eight_vendors(data)
    outcomes = []
    with Catalog("eight", reader=FunctionModel(model.answer)) as catalog:
        for recorded in read(ANSWERS):
            case, model.answers, model.questions = cases[recorded["id"]], recorded["answers"], []
            tools = tools_of(catalog, plan := catalog.plan(case["query"]))
            has_target = has(case, case["tools"][-1], tools)
            retried = len(model.questions) > 2
            outcomes.append((is_whole(case, tools), has_target, writes_wrongly(case, tools), retried, asks(plan)))
    row("requests", *COLUMNS)
    row(len(outcomes), *(mean(map(float, column)) for column in zip(*outcomes, strict=True)))


class Replay:
    """Where the engine has changed and asks once more than it did, the last answer is repeated."""

    def __init__(self):
        self.answers, self.questions = [], []

    def answer(self, messages, _info):
        self.questions.append(messages[-1].parts[-1].content)
        turn = min(len(self.questions), len(self.answers)) - 1
        return ModelResponse(parts=[TextPart(json.dumps(self.answers[turn]))])
