"""A find that stands alone, as the steps that fetch its rows."""

from dataclasses import replace
from typing import Any

from toolpath.planning.binding import Binder
from toolpath.planning.entities import Entities
from toolpath.planning.resolver import suggestion
from toolpath.planning.routes import Routes
from toolpath.planning.scope import Scope
from toolpath.planning.sources import Column
from toolpath.planning.steps import Steps
from toolpath.planning.suggestions import Misfit
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.finds import Find, read_find
from toolpath.session import Session
from toolpath_cypher.errors import FindError


def calls_for(session: Session, written: Any) -> list[Call]:
    """The lookups, and a last pseudo-call whose `rows` are the answer."""
    binder, find = Binder(Entities(session)), read_find(written, take="all")

    def plan(find: Find) -> list[Call]:
        bound = binder.bind(find, "")
        route = Routes(binder.entities, Scope()).to(
            replace(bound, take="any") if bound.take == "all" else bound, set(), reads_rows=True
        )
        assert route.rows is not None
        steps = Steps(())
        rows = str(steps.reference(Column(route.rows, "@")))
        return [*steps.steps, Call(name=RESULT_CALL, arguments={"rows": rows if route.is_several else [rows]})]

    try:
        return plan(find)
    except Misfit as misfit:
        mended = suggestion(
            misfit, find, plan, lambda work, old, new: work.changed(lambda each: new if each == old else each)
        )
        raise FindError(str(misfit), misfit.nearest, mended and {"take": "one"} | mended.written()) from None
