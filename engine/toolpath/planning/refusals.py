"""Why no route reaches a find's rows, and the fact that would make one."""

from toolpath.planning.bound import Bound
from toolpath.planning.entities import Access
from toolpath.planning.route import NoRoute
from toolpath.planning.suggestions import fact

_REASONS_SHOWN = 3
_LISTS_SHOWN = 6
_BY_KEY = "A key, or a find with an `id`, needs no list."


def no_route(bound: Bound, failures: list[NoRoute]) -> NoRoute:
    entity = bound.entity
    if bound.is_me and not failures:
        return NoRoute(
            f"The map does not say which tool returns the signed-in user. State: {entity.source}: {{me: TOOL}}", None
        )
    reasons = list(dict.fromkeys(str(each) for each in failures if str(each)))[:_REASONS_SHOWN]
    unused = [each for each in entity.accesses if _is_passed_over(each, bound)]
    if unused:
        reasons.append(f"Other lists: {'; '.join(map(_described, unused[:_LISTS_SHOWN]))}.")
    if doubts := [each for each in entity.doubts if "fields" not in each["path"]][:_REASONS_SHOWN]:
        reasons += [f"In doubt: {each['reason']} If so, state:\n{each['yaml']}" for each in doubts]
    elif partial := next((each for each in unused if each.returns.covers == "some"), None):
        rows = [{"entity": entity.name, "at": partial.returns.at, "covers": "all"}]
        line = fact(entity.source, "tools", partial.signature.name, "returns", rows)
        reasons.append(f"If one has them all, state: {line}")
    if bound.find and bound.find.id is None and not any(_BY_KEY in each for each in reasons):
        reasons.append(_BY_KEY)
    fixes = [fix for each in failures if each.find == bound.find for fix in each.fixes]
    inner = next((each for each in failures if each.fixes and each.find != bound.find), None)
    failure = NoRoute(
        " ".join([f"No lookup is sure to find every {entity.name} that could match.", *reasons]),
        bound.find,
        fixes=fixes,
    )
    if inner and not fixes:
        failure.find, failure.fixes = inner.find, inner.fixes
    return failure


def _is_passed_over(access: Access, bound: Bound) -> bool:
    is_unsound = access.returns.covers == "some" or access.signature.effect != "read"
    return "[]" in access.returns.at and (is_unsound or access.name not in ("", bound.listed))


def _described(access: Access) -> str:
    if access.signature.effect != "read":
        return f"{access.signature.name} may write"
    if access.returns.covers == "some":
        return f"{access.signature.name} covers only some"
    return f'{access.signature.name} serves `"as": "{access.name}"`'
