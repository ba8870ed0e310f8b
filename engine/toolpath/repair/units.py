"""Units in names and values, where one letter or its case changes the quantity: `timeout_s` and `timeout_ms`."""

import re

from toolpath_ingest.text.words import singular, words

_SYMBOL = re.compile(
    r"""(?:[kmgtp]i|mc|[kmgtpcnuµ])?(?:b|bits?|bytes?|bps|wh?|hz|ah|v|j|pa|s|secs?|m|l|g|bar|ohms?|cal)
      | m?a | k?n | dbm? | h | hrs? | d | mins? | mi | ft | yd | lbs? | oz | mph | kph | kmh | px | pt | pct | [cfk]""",
    re.VERBOSE,
)
_WORD = re.compile(
    r"""(?:nano|micro|milli|centi|kilo|mega|giga|tera|kibi|mebi|gibi)?
        (?:second|meter|metre|gram|liter|litre|byte|bit|watt)
      | milli | micro | nano | minute | hour | day | week | month | year | mile | foot | feet | inch | pound | ounce
      | cent | dollar | euro | usd | eur | gbp | percent | degree | radian | celsius | fahrenheit | kelvin""",
    re.VERBOSE,
)
_SPELLINGS = {"sec": "s", "second": "s", "millisecond": "ms", "milli": "ms", "minute": "min", "hour": "h", "hr": "h"}
_BITS_OR_BYTES = re.compile(r"[KMGT]i?([Bb])(?:ps)?$")


def changes_unit(written: str, meant: str) -> bool:
    """Returns whether two names differ in their unit, or only one of them has one."""
    sizes = {match[1] for name in (written, meant) if (match := _BITS_OR_BYTES.search(name))}
    return units_in(written) != units_in(meant) or len(sizes) > 1


def units_in(name: str) -> list[str]:
    """Returns the units that a name has after its first word. `min_price` has none."""
    found = []
    for word in words(_BITS_OR_BYTES.sub(lambda size: f"_{size[0].lower()}", name))[1:]:
        one = singular(word) if len(word) > 2 and not word.endswith("bps") else word
        if _SYMBOL.fullmatch(word) or _WORD.fullmatch(one):
            found.append(_SPELLINGS.get(one, one))
    return found


def may_be_a_unit(value: str) -> bool:
    """Returns whether a value's case may carry meaning, as in `Mb`, `mWh` and the interval `1M`."""
    return any(len(word) == 1 or _SYMBOL.fullmatch(word) for word in re.findall(r"[^\W\d_]+", value.lower()))
