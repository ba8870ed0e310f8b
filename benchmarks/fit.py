"""Fits the weights of `weights/finding.py`, and scores them with each vendor or suite left out in turn."""

from dataclasses import dataclass
from statistics import mean

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.common import row, suite
from benchmarks.flat import flat_ranking
from benchmarks.wordings import EXAMPLES, VENDORS, accepted, eight_vendors, read, with_examples
from toolpath import Catalog
from toolpath.search.clauses import clauses_of
from toolpath.search.probes import probes_of, tuning_of
from toolpath.search.wording import wording_of
from toolpath.weights import finding as weights
from toolpath_cypher.queries import find
from toolpath_ingest.text.words import first_sentence

# A weight for each signal among HTTP operations (0) and among functions (1). One that is 0 stays so.
WEIGHTS = [(name, side) for name, pair in weights.SIGNALS.items() for side in (0, 1) if pair[side]]
NAMES = [*weights.SIGNALS, "http"]
UNFITTED = ("unasked_delete", "unasked_variant")  # rules of safety, which too few requests bear on
POOL = int(weights.LIMITS["pool"])
RIDGE = 0.002  # on weights in units of their signal's spread
# Every n-th case of each suite, so that none outweighs a vendor by much. Its last tool is its target.
SUITES = {"restbench-tmdb": 1, "nestful-executable": 1, "azure-mcp": 2, "toollinkos": 5, "plain": 2}
# Requests that a catalog cannot serve: another suite's.
STRANGERS = {
    "restbench-tmdb": ("azure-mcp", 12),
    "azure-mcp": ("toollinkos", 30),
    "eight": ("restbench-tmdb", 3),
    "plain": ("azure-mcp", 8),
}
AS_FUNCTIONS = ("asana", "docker", "jira", "zoom")


@dataclass
class Examples:
    """Arrays with a row for each request, and from `signals` on a column for each candidate."""

    kinds: np.ndarray
    groups: np.ndarray
    signals: np.ndarray
    inputs: np.ndarray  # what each of WEIGHTS multiplies
    present: np.ndarray
    right: np.ndarray

    def where(self, chosen):
        return Examples(*(array[chosen] for array in vars(self).values()))

    @property
    def is_fitted(self):
        """Requests to the catalog whose tools have examples are only scored."""
        return ~np.char.endswith(self.kinds, "examples")


def main(data):
    catalogs, requests = catalogs_and_requests(data)
    report(examples_of(catalogs, requests))
    row("flat retriever", "first", "in ten")
    for kind in ("prompt", "phrase"):
        ranks = [flat_rank(catalogs["eight"], text, keys) for each, _, _, text, keys in requests if each == kind]
        row(kind, *within(np.array(ranks)))


def catalogs_and_requests(data):
    """Some vendors come a second time, as functions with one line of description and no parameters."""
    catalogs = {name: suite(data, name)[0] for name in SUITES}
    catalogs |= {"eight": eight_vendors(data), "examples": with_examples(data), "functions": Catalog("functions")}
    renamed = {}
    for vendor in AS_FUNCTIONS:
        tools = catalogs["eight"].restrict(sources=[vendor]).tools()
        lines = {tool.name: first_sentence(tool.summary or tool.description) for tool in tools}
        functions = [{"name": name, "description": line, "inputSchema": {}} for name, line in lines.items()]
        catalogs["functions"].ingest(functions, vendor)
        renamed |= {f"{vendor}/{tool.operation}": f"{vendor}/{tool.name}" for tool in tools}
    requests = list(labelled_requests(data))
    return catalogs, requests + [
        ("function", vendor, "functions", text, {renamed.get(key) for key in keys})
        for kind, vendor, _, text, keys in requests
        if kind in ("prompt", "phrase") and vendor in AS_FUNCTIONS
    ]


def labelled_requests(data):
    """Each is a kind, the group that it is left out with, a catalog, a text, and the keys of the right tools."""
    for case in read(data / "requests" / "requests.jsonl"):
        vendor, keys = case["id"].partition("-")[0], accepted(case, case["tools"][-1])
        yield "prompt", vendor, "eight", case["query"], keys
        yield "phrase", vendor, "eight", case["search"], keys
        yield "prompt, examples", vendor, "examples", case["query"], keys
        yield "phrase, examples", vendor, "examples", case["search"], keys
    for number, case in enumerate(read(data / "requests" / "no-tool.jsonl")):
        yield case["kind"], VENDORS[number % len(VENDORS)], "eight", case["query"], set()
    for name, step in SUITES.items():
        for case in suite(data, name)[1][::step]:
            if name != "nestful-executable" or len(clauses_of(case.query, split_lists=True)) == 1:
                yield "suite", name, name, case.query, {case.tools[-1]}
    for catalog, (name, step) in STRANGERS.items():
        for case in read(data / "suites" / name / "cases.jsonl")[::step]:
            yield "stranger", name, catalog, case["query"], set()


def examples_of(catalogs, requests):
    signals = np.zeros((len(requests), POOL, len(NAMES)))
    inputs = np.zeros((len(requests), POOL, len(WEIGHTS)))
    present, right = np.zeros((2, len(requests), POOL), bool)
    for at, (_, _, catalog, text, keys) in enumerate(requests):
        for place, (own_keys, values) in enumerate(candidates(catalogs[catalog], text)):
            signals[at, place] = [values[name] for name in NAMES]
            inputs[at, place] = [values[name] * (values["http"], 1 - values["http"])[side] for name, side in WEIGHTS]
            present[at, place], right[at, place] = True, bool(own_keys & keys)
    kinds, groups, *_ = zip(*requests, strict=True)
    return Examples(np.array(kinds), np.array(groups), signals, inputs, present, right)


def candidates(catalog, text):
    def work(session):
        (probe,) = probes_of(session, [wording_of(text)], {})
        ranking = find.rank(session.reader, tuning_of(session, POOL), probe, rows=POOL)
        return [(keys_of(each["operation"], each["tool"]["source"]), each["signals"]) for each in ranking]

    return catalog.sessions.read(work)


def keys_of(operation, source):
    return {operation, f"{source}/{operation}"}


def flat_rank(catalog, text, keys):
    found = [bool(keys & keys_of(*tool)) for tool in flat_ranking(catalog, text, 10)]
    return found.index(True) if any(found) else POOL


# The model


def shares(examples, fitted):
    logits = np.where(examples.present, examples.inputs @ fitted, -np.inf)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def fit_signals(examples, without=()):
    """The weights that make the right tools likeliest among their rivals."""
    examples = examples.where(examples.right.any(axis=1))
    used = np.array([name not in (*without, *UNFITTED) for name, _ in WEIGHTS])
    given = np.array(
        [weights.SIGNALS[name][side] * (name in UNFITTED and name not in without) for name, side in WEIGHTS]
    )
    scale = used / (np.sqrt(examples.inputs.var(axis=1).mean(axis=0)) + 1e-3)

    def loss(scaled):
        share = shares(examples, scaled * scale + given)
        likelihood = (share * examples.right).sum(axis=1, keepdims=True) + 1e-12
        slope = np.tensordot(share - share * examples.right / likelihood, examples.inputs, 2) / len(share)
        return -np.log(likelihood).mean() + RIDGE * scaled @ scaled, slope * scale + 2 * RIDGE * scaled

    return minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="L-BFGS-B", tol=1e-5).x * scale + given


def best_signals(examples, fitted):
    """The `FIT_SIGNALS` of each request's likeliest tool, and a 1 for the bias."""
    best = examples.signals[np.arange(len(examples.kinds)), shares(examples, fitted).argmax(axis=1)]
    return np.c_[best[:, [NAMES.index(name) for name in weights.FIT_SIGNALS]], np.ones(len(best))]


def fit_any(examples, fitted):
    """A logistic regression for whether any candidate is right."""
    inputs, served = best_signals(examples, fitted), examples.right.any(axis=1)

    def loss(guess):
        logits = inputs @ guess
        error = np.logaddexp(0, logits).mean() - (served * logits).mean() + 1e-4 * guess @ guess
        return error, (expit(logits) - served) @ inputs / len(served) + 2e-4 * guess

    return minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x


def left_out(examples, without=()):
    """Each request's probabilities, by weights that were fitted without its vendor or suite."""
    probabilities = np.zeros(examples.right.shape)
    for group in set(examples.groups):
        own = examples.groups == group
        others, tested = examples.where(~own & examples.is_fitted), examples.where(own)
        fitted = fit_signals(others, without)
        fits = expit(best_signals(tested, fitted) @ fit_any(others, fitted))
        probabilities[own] = shares(tested, fitted) * fits[:, None]
    return probabilities


# The report


def ranks_of(examples, probabilities):
    in_order = np.take_along_axis(examples.right, np.argsort(-probabilities, axis=1), axis=1)
    return np.where(in_order.any(axis=1), in_order.argmax(axis=1), POOL)


def within(ranks):
    return float(np.mean(ranks < 1)), float(np.mean(ranks < 10))


def report(examples):
    plain = examples.where(examples.is_fitted)
    fitted = fit_signals(plain)
    *any_fits, bias = fit_any(plain, fitted).round(2).tolist()
    found = dict(zip(WEIGHTS, fitted.round(2).tolist(), strict=True))
    print("SIGNALS =", {name: (found.get((name, 0), 0), found.get((name, 1), 0)) for name in weights.SIGNALS})
    print("FIT_SIGNALS =", dict(zip(weights.FIT_SIGNALS, any_fits, strict=True)), "\nFIT_BIAS =", bias)
    probabilities = left_out(examples)
    report_groups(examples, ranks_of(examples, probabilities))
    report_calibration(plain, probabilities[examples.is_fitted])
    report_ablation(plain)


def report_groups(examples, ranks):
    """The vendors that have no examples show what the others' examples cost them."""
    row("left out", "catalog", "prompt first", "prompt in ten", "phrase first", "phrase in ten")
    for vendors in (*([each] for each in VENDORS), VENDORS, sorted(EXAMPLES), sorted({*VENDORS} - {*EXAMPLES})):
        own = np.isin(examples.groups, vendors)
        for catalog, ending in (("no examples", ""), ("some with examples", ", examples")):
            prompts, phrases = (ranks[own & (examples.kinds == kind + ending)] for kind in ("prompt", "phrase"))
            row(" ".join(vendors), catalog, *within(prompts), *within(phrases))
    row("as functions", *within(ranks[examples.kinds == "function"]))
    for name in SUITES:
        row(name, *within(ranks[(examples.groups == name) & (examples.kinds == "suite")]))


def report_calibration(examples, probabilities):
    best, is_right = probabilities.max(axis=1), ranks_of(examples, probabilities) == 0
    row("probability of the first", "requests", "mean", "right")
    for low in (0.0, 0.2, 0.4, 0.6, 0.8):
        band = (low < best) & (best <= low + 0.2)
        row(f"{low:.1f} to {low + 0.2:.1f}", band.sum(), mean(best[band]), float(is_right[band].mean()))
    row("least selected", "prompts right", "prompts wrong", "far declined", "near declined")
    for least in (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5):
        chosen = best >= least
        outcomes = {"prompt": (chosen & is_right, chosen & ~is_right), "far": (~chosen,), "near": (~chosen,)}
        row(least, *(float(each[examples.kinds == kind].mean()) for kind, some in outcomes.items() for each in some))


def report_ablation(examples):
    """The loss is the mean of -log(the right tools' share), which is less noisy than a rank."""
    served = examples.where(examples.right.any(axis=1))
    row("without", "loss", "prompt first", "prompt in ten", "phrase first", "phrase in ten")
    for name in ("nothing", *weights.SIGNALS):
        probabilities = left_out(examples, without=[name])
        share = probabilities[examples.right.any(axis=1)]
        loss = -np.log((share * served.right).sum(axis=1) / share.sum(axis=1)).mean()
        ranks = ranks_of(examples, probabilities)
        row(name, float(loss), *within(ranks[examples.kinds == "prompt"]), *within(ranks[examples.kinds == "phrase"]))
