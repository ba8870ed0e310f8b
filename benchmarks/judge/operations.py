"""Draws a service's operations: its lists with their traps, its single reads, and its writes."""

import copy
from random import Random

from benchmarks.judge.model import Entity, Operation, Parameter, Service
from benchmarks.judge.paging import Paging, draw_paging
from benchmarks.judge.style import plural


class Designer:
    def __init__(self, rng: Random, service: Service) -> None:
        self.rng, self.service, self.style = rng, service, service.style
        self.posts_lists = rng.random() < 0.15
        self.bare_ids = rng.random() < 0.3  # the last key of a path is `{id}`
        self.paging = draw_paging(rng, self.style, self.posts_lists)

    def operations(self) -> list[Operation]:
        drawn = []
        for entity in self.service.entities:
            drawn += [self._main_list(entity), *self._partial_lists(entity), *self._on_rows(entity)]
        person, prefix = self.service.entities[0], self.style.prefix
        path = prefix + self.rng.choice(["/me", f"/{self.style.segment(person.noun)}/me", "/whoami"])
        me = Operation("GET", path, "me", person, f"Get the current {person.noun}", rows_at=self._wrapper(person))
        email = Parameter(self.style.spell("recipient"), "body", "value", field=person.fields["email"], required=True)
        return [*drawn, me, Operation("POST", f"{prefix}/reminders", "write", person, "Send a reminder", [email])]

    def _key(self, entity: Entity, place: str, bare: bool = False) -> Parameter:
        word = "number" if "serial" in entity.fields else "slug" if entity.key_style == "slug" else "id"
        name = self.style.spell(word if bare else f"{entity.noun} {word}")
        return Parameter(name, place, "key", entity, entity.fields["key"], required=True)

    def _address(self, entity: Entity, bare: bool = False) -> tuple[str, list[Parameter]]:
        keys = [self._key(each, "path", bare and each is entity) for each in entity.address]
        return self.style.prefix + "".join(f"/{self.style.segment(k.entity.noun)}/{{{k.name}}}" for k in keys), keys

    def _collection(self, entity: Entity) -> tuple[str, list[Parameter]]:
        is_below = entity.placement in ("nested", "shallow")
        path, keys = self._address(entity.parent) if is_below else (self.style.prefix, [])
        return f"{path}/{self.style.segment(entity.noun)}", keys

    def _wrapper(self, entity: Entity) -> str:
        return self.style.spell(self.style.wrapper.format(noun=entity.noun))

    def _envelope(self, entity: Entity, paging: Paging) -> str:
        envelope = self.style.envelope or ("items" if paging.needs_envelope else "")
        return self.style.spell(envelope.format(plural=plural(entity.noun)))

    def _main_list(self, entity: Entity) -> Operation:
        rng, place = self.rng, "body" if self.posts_lists else "query"
        path, parameters = self._collection(entity)
        paging = copy.deepcopy(self.paging) if rng.random() < 0.75 else draw_paging(rng, self.style, self.posts_lists)
        if entity.placement == "query":
            parameters.append(self._key(entity.parent, place))
        if self.posts_lists:
            path += rng.choice(["/query", "/list", "/filter"])
            entity.traits.add("list by POST")
        listing = Operation("POST" if self.posts_lists else "GET", path, "list", entity, f"List {plural(entity.noun)}")
        listing.newest_first = rng.random() < 0.3
        listing.parameters = [*parameters, *self._filters(entity, place), *self._sort(entity, place)]
        if entity.kind == "twin" and rng.random() < 0.2:
            paging = self._out_of_reach(listing, paging)
        for name, role in ((paging.parameter, "position"), (paging.size, "size")):
            listing.parameters += [Parameter(name, place, role)] if name else []
        listing.paging, listing.rows_at = paging, self._envelope(entity, paging)
        entity.traits |= paging.traits
        return listing

    def _out_of_reach(self, listing: Operation, paging: Paging) -> Paging:
        """Makes a list miss rows whatever is sent, and returns its paging."""
        entity = listing.entity
        entity.listable = False
        entity.traits.add("no list reaches every row")
        if self.rng.random() < 0.5:
            return Paging("none", size=self.style.spell("limit"), usual=3, max=4)
        state = entity.fields["state"]
        listing.only = [row for row in entity.rows if row.values["state"] == state.values[0]]
        listing.summary = f"List {state.values[0]} {plural(entity.noun)}"
        listing.caveat = f"Only {state.values[0]} {plural(entity.noun)} are returned."
        listing.parameters = [each for each in listing.parameters if each.field is not state]
        return paging

    def _filters(self, entity: Entity, place: str) -> list[Parameter]:
        rng, fields, filters = self.rng, entity.fields, []

        def add(role: str, chance: float, name: str = "", op: str = "eq") -> Parameter | None:
            if role not in fields or rng.random() >= chance:
                return None
            field = fields[role]
            own = field.label if field.embedded else field.path.split(".")[-1]
            filters.append(Parameter(self.style.spell(name) or own, place, "filter", field.target, field, op))
            return filters[-1]

        if (state := add("state", 0.7)) and rng.random() < 0.45:
            state.default = state.field.values[0]
            state.widest = rng.choice(["all", "any", list(state.field.values)])
            entity.traits.add(
                "default filter, " + ("no widest value" if type(state.widest) is list else "widest value")
            )
        if (flag := add("flag", 0.4)) and flag.name.lower() == "archived":
            flag.default, flag.widest = False, [False, True]
            if rng.random() < 0.6:
                flag.name, flag.role, flag.widest = self.style.spell("include archived"), "include", True
            entity.traits.add("archived rows hidden by default")
        if name := add("name", 0.35, op=rng.choice(["eq", "eq", "contains"])):
            name.ignores_case = name.op == "contains" or rng.random() < 0.5
            entity.traits.add(f"name filter: {name.op}, {'any' if name.ignores_case else 'exact'} case")
        elif rng.random() < 0.3:
            filters.append(Parameter(rng.choice(["q", "search"]), place, "search", field=fields["name"], op="contains"))
            filters[-1].ignores_case = True
        add("created", 0.3, *rng.choice([("created after", "gt"), ("created since", "gte"), ("created before", "lt")]))
        if "amount" in fields:
            word = fields["amount"].path.split(".")[-1].lower()
            add("amount", 0.3, *rng.choice([(f"min {word}", "gte"), (f"max {word}", "lte")]))
        add("owner", 0.4)
        add("city", 0.3)
        add("parent", 0.7 * (entity.placement == "flat"))
        return filters

    def _sort(self, entity: Entity, place: str) -> list[Parameter]:
        if self.rng.random() < 0.6:
            return []
        fields = [entity.fields[role] for role in ("created", "amount") if role in entity.fields]
        up, down = self.rng.choice([("{}", "-{}"), ("{}:asc", "{}:desc"), ("oldest", "newest")])
        fields = fields if "{}" in up else fields[:1]
        sorts = {form.format(field.path): (field, form is down) for field in fields for form in (up, down)}
        entity.traits.add("sort parameter")
        return [Parameter(self.style.spell(self.rng.choice(["sort", "order by"])), place, "sort", sorts=sorts)]

    def _partial_lists(self, entity: Entity) -> list[Operation]:
        """Lists that are cheaper than the whole one, and miss rows."""
        if entity.kind not in ("root", "child") or entity.keys_repeat or self.rng.random() < 0.5:
            return []
        rows, many, segment = entity.rows, plural(entity.noun), self.style.segment(entity.noun)
        newest = sorted(rows, key=lambda row: -row.values["created"])[:3]
        largest = sorted(rows, key=lambda row: -row.values["amount"])[:3]
        mine = [row for row in rows if row.values.get("owner") == self.service.me.values["key"]]
        choices = [
            (f"/{segment}/recent", f"List recent {many}", "The three newest.", newest, ""),
            (f"/{segment}/top", f"List the top {many}", "The three largest.", largest, ""),
            (f"/{segment}/starred", f"List starred {many}", "Only those with a star.", rows[1::2], "starred"),
        ]
        if "owner" in entity.fields:
            choices.append((f"/me/{segment}", f"List my {many}", "Only those of the signed-in user.", mine, ""))
        if entity.placement == "nested":  # these rows could not say which parent they are under
            choices = [choice for choice in choices if "parent" in entity.fields or not choice[-1]]
        path, summary, caveat, only, named = self.rng.choice(choices)
        listing = Operation("GET", self.style.prefix + path, "list", entity, summary, caveat=caveat, only=only)
        listing.named, listing.paging = named, Paging("none")
        listing.rows_at = self._envelope(entity, listing.paging)
        entity.traits.add("partial list beside the whole")
        return [listing]

    def _on_rows(self, entity: Entity) -> list[Operation]:
        rng, noun = self.rng, entity.noun

        def on_row(method: str, ending: str, kind: str, summary: str, *more: Parameter) -> Operation:
            path, keys = self._address(entity, self.bare_ids)
            return Operation(method, path + ending, kind, entity, summary, [*keys, *more])

        read = on_row("GET", "", "read", f"Get one {noun}")
        read.rows_at = self._wrapper(entity)
        verb = rng.choice(["approve", "suspend", "publish", "reset"])
        drawn = [read, on_row("DELETE", "", "write", f"Delete one {noun}")]
        if rng.random() < 0.6:
            drawn.append(
                on_row(rng.choice(["POST", "POST", "PUT", "GET"]), f"/{verb}", "write", f"{verb.title()} one {noun}")
            )
        if rng.random() < 0.4:
            drawn.append(on_row("GET", "/usage", "report", f"Get the usage of one {noun}"))
        if owner := entity.fields.get("owner"):
            person = self._key(owner.target, "body")
            person.role = "value"
            drawn.append(on_row("POST", "/transfer", "write", f"Transfer one {noun}", person))
        if entity.address == [entity]:
            path = f"{self.style.prefix}/{self.style.segment(noun)}"
            if rng.random() < 0.4:
                name = self._key(entity, "body", self.bare_ids).name + "s"
                keys = Parameter(name, "body", "keys", entity, entity.fields["key"], required=True)
                drawn.append(Operation("POST", f"{path}/bulk-lock", "write", entity, f"Lock {plural(noun)}", [keys]))
            if rng.random() < 0.15:
                purge = Operation("GET", f"{path}/purge", "write", entity, f"Purge all {plural(noun)}")
                purge.caveat, purge.only = "Deletes them, and returns what was deleted.", entity.rows
                drawn.append(purge)
                entity.traits.add("a GET that writes looks like a list")
        return drawn
