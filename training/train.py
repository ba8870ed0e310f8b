"""Trains the default encoder: python -m training.train DATA, where DATA is the benchmarks' folder.

It fits a low-rank delta (LoRA) to the base model, so that a request lands near the summary of its tool and away
from that tool's neighbours. It takes a few minutes on one core. See README.md for the examples.
"""

import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from benchmarks.common import labelled
from transformers import AutoModel, AutoTokenizer

from toolpath.search.wording import wording_of
from toolpath_ingest.inference.wording import search_summary
from toolpath_ingest.model import OpenApiOperation, ToolSchema
from toolpath_ingest.readers.protocol import ReadOptions
from toolpath_ingest.readers.sources import read_sources
from toolpath_ingest.text.delta import BASE_MODEL, DEFAULT_MODEL, DELTAS, fingerprint
from toolpath_ingest.text.words import first_sentence, words

HERE = Path(__file__).parent
RANK = 32
EPOCHS = 2
LEARNING_RATE = 1e-3
SCALE = 20  # of cosines in the softmax
RUN, RUNS = 8, 4  # a batch is RUNS runs of RUN neighbouring tools
RIVALS = 6  # for each request
NAMES_PRODUCT = 0.25
MAX_TOKENS = 40
AS_FUNCTION = 0.25  # how often an operation is shown as a function with one line of description


@dataclass(eq=False)
class Tool:
    texts: list[str]  # its summary, and the same as a function's
    product: str = ""
    requests: list[str] = field(default_factory=list)
    rivals: list["Tool"] = field(default_factory=list)


def corpus(data: Path) -> list[list[Tool]]:
    """Each source's tools in the source's order. Those with no example serve as negatives."""
    sources = []
    for path, rows in labelled(HERE / "examples.txt").items():
        (source,) = read_sources(data / path, ReadOptions())
        product = words(Path(path).parts[1])[0]
        tools = {tool.operation: Tool([search_summary(tool), as_function(tool)], product) for tool in source.tools}
        for operation, *requests in rows:
            tools[operation].requests += requests
        sources.append(list(tools.values()))
    for rows in labelled(HERE / "invented.txt").values():
        tools = {}
        for name, description, *requests in rows:
            summary = invented_summary(name, description)
            tools.setdefault(summary, Tool([summary, summary])).requests += requests
        sources.append(list(tools.values()))
    return sources


def invented_summary(name: str, description: str) -> str:
    tool = ToolSchema(name=name, operation=name, description=description)
    method, _, path = name.partition(" ")
    if path:
        tool.summary = first_sentence(description)
        tool.metadata.openapi = OpenApiOperation(method=method, path=path)
    return search_summary(tool)


def as_function(tool: ToolSchema) -> str:
    return f"{' '.join(words(tool.name))}: {first_sentence(tool.summary or tool.description)}"


def asked(request: str, product: str) -> str:
    """A request as a search embeds it. Some name their product, which must not change the choice of its tool."""
    if product and random.random() < NAMES_PRODUCT:
        request = random.choice([f"{product} {request}", f"{request.rstrip('?')} in {product}"])
    return wording_of(request).gist


def find_rivals(encoder: "Encoder", tools: list[Tool]) -> None:
    """Gives each labelled tool the others of its source that its requests are closest to: the hard negatives."""
    with torch.no_grad():
        vectors = encoder.embed([tool.texts[0] for tool in tools])
        requests = iter(encoder.embed([request for tool in tools for request in tool.requests]))
    for tool in tools:
        for _ in tool.requests:
            nearest = (vectors @ next(requests)).argsort(descending=True)[:RIVALS]
            tool.rivals += [tools[at] for at in nearest if tools[at] is not tool]


def batches(sources: list[list[Tool]]) -> list[list[Tool]]:
    """One epoch. Each labelled tool comes with its neighbours."""
    runs = []
    for tools in sources:
        wanted = [tool for tool in tools if tool.requests]
        runs += [wanted[max(start, 0) : start + RUN] for start in range(-random.randrange(RUN), len(wanted), RUN)]
    random.shuffle(runs)
    return [[tool for run in runs[at : at + RUNS] for tool in run] for at in range(0, len(runs), RUNS)]


class LowRank(torch.nn.Module):
    def __init__(self, base: torch.nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.key = fingerprint(base.weight.numpy().T)
        self.down = torch.nn.Parameter(torch.randn(base.in_features, RANK) / base.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(RANK, base.out_features))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.base(inputs) + inputs @ self.down.to(inputs.dtype) @ self.up.to(inputs.dtype)


class Encoder:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL)
        self.model = AutoModel.from_pretrained(BASE_MODEL, dtype=torch.float32).requires_grad_(False)
        self.layers = []
        for name, module in list(self.model.encoder.named_modules()):
            if isinstance(module, torch.nn.Linear):
                self.layers.append(LowRank(module))
                self.model.encoder.set_submodule(name, self.layers[-1])
        for frozen in (each for each in self.model.parameters() if not each.requires_grad):
            frozen.data = frozen.data.bfloat16()  # twice as quick

    def embed(self, texts: list[str]) -> torch.Tensor:
        """Unit vectors. Texts of like length run together, which halves the padding."""
        order = np.argsort([len(ids) for ids in self.tokenizer(texts)["input_ids"]], kind="stable")
        pooled = []
        for part in np.array_split(order, -(-len(texts) // 32)):
            inputs = self.tokenizer(
                [texts[at] for at in part], padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
            )
            tokens = self.model(**inputs).last_hidden_state
            pooled.append((tokens.float() * inputs["attention_mask"][:, :, None]).sum(dim=1))
        return torch.nn.functional.normalize(torch.cat(pooled)[np.argsort(order)])

    def save(self, path: Path) -> None:
        """Rounded to bfloat16, as training applies them, so that they compress."""
        arrays = {
            f"{layer.key}.{name}": matrix.detach().bfloat16().half().numpy()
            for layer in self.layers
            for name, matrix in (("down", layer.down), ("up", layer.up))
        }
        np.savez_compressed(path, **arrays)


def loss_of(encoder: Encoder, batch: list[Tool]) -> torch.Tensor:
    view = int(random.random() < AS_FUNCTION)
    rivals = [random.choice(tool.rivals) for tool in batch if tool.rivals]
    texts = list(dict.fromkeys(tool.texts[view] for tool in batch + rivals))
    pairs = [(asked(each, tool.product), texts.index(tool.texts[view])) for tool in batch for each in tool.requests]
    cosines = encoder.embed([request for request, _ in pairs]) @ encoder.embed(texts).T
    return torch.nn.functional.cross_entropy(SCALE * cosines, torch.tensor([right for _, right in pairs]))


def train(sources: list[list[Tool]]) -> Encoder:
    random.seed(0)
    torch.manual_seed(0)
    encoder = Encoder()
    for tools in sources:
        find_rivals(encoder, tools)
    steps = [batch for _ in range(EPOCHS) for batch in batches(sources)]
    optimizer = torch.optim.AdamW([each for layer in encoder.layers for each in (layer.down, layer.up)], LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 15, 1 - step / len(steps)))
    losses = []
    for batch in steps:
        loss = loss_of(encoder, batch)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if len(losses) % 25 == 0:
            print(f"step {len(losses)} of {len(steps)}: loss {np.mean(losses[-25:]):.3f}", flush=True)
    return encoder


if __name__ == "__main__":
    train(corpus(Path(sys.argv[1]))).save(DELTAS[DEFAULT_MODEL])
