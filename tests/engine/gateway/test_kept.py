import pytest

from toolpath import NotFoundError
from toolpath.gateway.kept import Keeper, Shelf

VALUE = "x" * 2000


def is_kept(shelf, handle):
    try:
        return shelf.get("result", handle) == VALUE
    except NotFoundError:
        return False


def test_a_handle_is_private_to_its_caller_and_its_kind():
    keeper = Keeper()
    handle = Shelf(keeper, "ada").keep("result", VALUE)
    assert [is_kept(Shelf(keeper, name), handle) for name in ("ada", "bob")] == [True, False]
    with pytest.raises(NotFoundError):
        Shelf(keeper, "ada").get("pause", handle)


def test_a_result_expires():
    now = [0]
    shelf = Shelf(Keeper(seconds=60, clock=lambda: now[0]), "ada")
    handle = shelf.keep("result", VALUE)
    now[0] = 59
    assert is_kept(shelf, handle)
    now[0] = 60
    assert not is_kept(shelf, handle)


def test_the_least_recently_used_makes_room():
    shelf = Shelf(Keeper(max_bytes_each=6000), "ada")
    first, second = shelf.keep("result", VALUE), shelf.keep("result", VALUE)
    shelf.get("result", first)
    third = shelf.keep("result", VALUE)
    assert [is_kept(shelf, handle) for handle in (first, second, third)] == [True, False, True]
    assert shelf.keep("result", VALUE * 3) is None


def test_a_heavy_caller_pushes_out_its_own():
    keeper = Keeper(max_bytes=11_000)
    ada, bob = Shelf(keeper, "ada"), Shelf(keeper, "bob")
    hers = ada.keep("result", VALUE)
    his = [bob.keep("result", VALUE) for _ in range(20)]
    assert (is_kept(ada, hers), sum(is_kept(bob, handle) for handle in his)) == (True, 3)


def test_what_has_expired_is_not_listed_even_if_it_was_read_last():
    now = [0]
    shelf = Shelf(Keeper(seconds=60, clock=lambda: now[0]), "ada")
    old = shelf.keep("run", "old")
    now[0] = 50
    shelf.keep("run", "new")
    shelf.get("run", old)
    now[0] = 70
    shelf.keep("run", "newest")
    assert shelf.newest("run", 5) == ["newest", "new"]
