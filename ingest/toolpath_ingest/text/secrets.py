"""Recognises secrets by their names, and masks their values in text.

The tests run from narrow to broad. A caller picks the broadest one whose false positives it can afford.
"""

import re
from collections.abc import Collection, Mapping
from urllib.parse import quote, quote_plus, unquote

from toolpath_ingest.text.words import nouns, words

MASK = "***"

PASSWORD_WORDS = frozenset("passphrase passwd password pwd secret".split())
SECRET_WORDS = PASSWORD_WORDS | frozenset("credential credentials nonce otp token".split())
# These are also ordinary words, as in `sort_key` and `session_id`.
POSSIBLE_SECRET_WORDS = (SECRET_WORDS - {"nonce"}) | frozenset(
    """apikey apitoken authentication authorization authtoken bearer cookie csrf jwt key pass pat pin session sig
    signature xsrf""".split()
)

_CREDENTIAL = re.compile(
    r"(.+ )?(password|passwd|passphrase|secret|api ?key|(private|secret|signing) key|authorization|authentication"
    r"|cvv|cvc)|((.+ )?(access|refresh|auth|api|bearer|session|id) )?token"
)
_SENSITIVE = re.compile(r"(.+ )?(token|pwd|pin|otp|credentials?|access key)")
_SETTING_ENDINGS = frozenset("url uri host endpoint domain server path type version method".split())
_PAGING_OPENINGS = frozenset("page pagination next continuation partition sort".split())
_FRAGMENT = re.compile(r"key|token|secret|pass|pwd|auth|credential|cookie|sig|code", re.IGNORECASE)


def is_credential(name: str) -> bool:
    """Returns whether the name clearly means a secret, such as `api_key`. Its value must never be stored."""
    return bool(_CREDENTIAL.fullmatch(" ".join(words(name))))


def is_sensitive(name: str) -> bool:
    """Returns whether the value must not be displayed. This adds names that may be ids, such as `card_token`."""
    return is_credential(name) or bool(_SENSITIVE.fullmatch(" ".join(words(name))))


def names_a_secret(name: str) -> bool:
    """Returns whether any word of the name suggests a secret. `token_url` and `page_token` do not count."""
    parts = nouns(name)
    if POSSIBLE_SECRET_WORDS.isdisjoint(parts) or names_a_setting(name):
        return False
    return parts[0] not in _PAGING_OPENINGS and "idempotency" not in parts


def names_a_setting(name: str) -> bool:
    """Returns whether the name ends in a word for a plain setting, such as `url` or `type`."""
    return not _SETTING_ENDINGS.isdisjoint(nouns(name)[-1:])


def hints_at_secret(name: str) -> bool:
    """Returns whether even a part of a word suggests a secret, as in `PGPASSWORD`."""
    return bool(_FRAGMENT.search(name))


def masked(text: str, secrets: Mapping[str, str]) -> str:
    """Returns the text with each secret, also URL-encoded or escaped, replaced by the mask that it maps to."""
    for secret in sorted(secrets, key=len, reverse=True):
        for spelling in _spellings(secret):
            text = text.replace(spelling, secrets[secret])
    return text


def masked_in_urls(text: str, secrets: Collection[str]) -> str:
    """Returns the text with each secret masked where it is a query parameter's whole value, and nowhere else."""
    for spelling in (each for secret in secrets for each in _spellings(secret) if f"={each}" in text):
        text = re.sub(rf"((?:[?&]|\\u0026)[\w.%-]{{1,64}}=){re.escape(spelling)}(?![\w%.-])", rf"\1{MASK}", text)
    return text


def _spellings(secret: str) -> list[str]:
    return [secret, quote(secret, safe=""), quote_plus(secret), unquote(secret), repr(secret)[1:-1]]
