import pytest

from toolpath import NotFoundError
from toolpath.gateway.results.cache import CallerCache, ResultCache

VALUE = "x" * 2000


def is_kept(cache, handle):
    try:
        return cache.get("result", handle) == VALUE
    except NotFoundError:
        return False


def test_a_handle_is_private_to_its_caller_and_its_kind():
    results = ResultCache()
    handle = CallerCache(results, "ada").store("result", VALUE)
    assert [is_kept(CallerCache(results, name), handle) for name in ("ada", "bob")] == [True, False]
    with pytest.raises(NotFoundError):
        CallerCache(results, "ada").get("pause", handle)


def test_a_result_expires():
    now = [0]
    cache = CallerCache(ResultCache(seconds=60, clock=lambda: now[0]), "ada")
    handle = cache.store("result", VALUE)
    now[0] = 59
    assert is_kept(cache, handle)
    now[0] = 60
    assert not is_kept(cache, handle)


def test_the_least_recently_used_makes_room():
    cache = CallerCache(ResultCache(max_bytes_each=6000), "ada")
    first, second = cache.store("result", VALUE), cache.store("result", VALUE)
    cache.get("result", first)
    third = cache.store("result", VALUE)
    assert [is_kept(cache, handle) for handle in (first, second, third)] == [True, False, True]
    assert cache.store("result", VALUE * 3) is None


def test_a_heavy_caller_pushes_out_its_own():
    results = ResultCache(max_bytes=11_000)
    ada, bob = CallerCache(results, "ada"), CallerCache(results, "bob")
    hers = ada.store("result", VALUE)
    his = [bob.store("result", VALUE) for _ in range(20)]
    assert (is_kept(ada, hers), sum(is_kept(bob, handle) for handle in his)) == (True, 3)


def test_what_has_expired_is_not_listed_even_if_it_was_read_last():
    now = [0]
    cache = CallerCache(ResultCache(seconds=60, clock=lambda: now[0]), "ada")
    old = cache.store("run", "old")
    now[0] = 50
    cache.store("run", "new")
    cache.get("run", old)
    now[0] = 70
    cache.store("run", "newest")
    assert cache.newest("run", 5) == ["newest", "new"]
