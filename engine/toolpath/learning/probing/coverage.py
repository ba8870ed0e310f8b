"""Whether a list that claims to hold every row does. Another list's row can refute that, and nothing can prove it."""

from toolpath.learning.probing.api import Api
from toolpath.learning.probing.crawl import Crawl, Record, Sample, main_returns, whole_list
from toolpath_ingest.graph.maps.facts import entity_of


def check_coverage(crawl: Crawl, api: Api) -> None:
    lists = [*crawl.lists(api)]
    for samples in lists:
        tool, returns = samples[0].tool, main_returns(samples[0].tool)
        if returns is None or returns.when or not whole_list(tool):
            continue
        # A named list, such as the trash, may hold rows that no other should. One that shares none may be of namesakes.
        held = {identity for each in samples for identity in each.ids}
        others = [
            other
            for each in lists
            if (rows := main_returns(each[0].tool)) and rows.entity == returns.entity and not rows.as_
            if each[0].tool is not tool and (not held or any(held.intersection(other.ids) for other in each))
            for other in each
        ]
        for keys in {str(each.keys): each.keys for each in samples}.values():
            own = [each for each in crawl.samples[tool.name] if each.keys == keys]
            if witness := next((other for other in others if _misses(crawl, own, other)), None):
                reason = f"It lacks rows that {witness.tool.name} returns."
                api.change_returns(tool.name, returns.at, len(witness.rows), reason, covers="some")
                break


def _misses(crawl: Crawl, own: list[Sample], other: Sample) -> bool:
    """Both are read again first, since a row may have come or gone between the two."""
    held = {identity for each in own for identity in each.ids}
    due = {row.identity for row in other.rows if _is_under(row, own[0])}
    if any(each.error for each in own) or due <= held:
        return False
    again = [crawl.vary(each, {}, fresh=True) for each in own]
    lacking = due - held - {identity for each in again for identity in each.ids}
    return not any(each.error for each in again) and bool(lacking & {*crawl.vary(other, {}, fresh=True).ids})


def _is_under(row: Record, sample: Sample) -> bool:
    """A key of an entity that is not the row's parent may stand for any role, as a user does."""
    parents = [*(row.facts.within or ()), *(row.facts.belongs_to or ())]
    return all(entity_of(name) in parents and str(row.key(name)) == str(key) for name, key in sample.keys.items())
