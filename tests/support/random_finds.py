"""A code forge with every kind of key and relation, random finds on it, and their answers worked out row by row."""

import operator
from itertools import product
from random import Random
from typing import NamedTuple

from helpers import array, operation, parameter, record, spec

REPO, ISSUE = ("owner", "repo"), ("owner", "repo", "issue")
NUMBERS = array({"type": "integer"})
# For each entity: the parameters that identify a row, those that its list takes, and its further fields.
ENTITIES = {
    "user": (("user",), (), {"login": "string", "manager_id": "integer"}),
    "org": (("org",), (), {}),
    "team": (("team",), ("org",), {}),
    "repo": (REPO, (), {"owner": "string", "org_id": "integer"}),
    "label": ((*REPO, "label"), REPO, {}),
    "issue": (ISSUE, REPO, {"author": "string", "label_ids": NUMBERS, "epic_id": "integer"}),
    "comment": ((*ISSUE, "comment"), ISSUE, {"user": record(id="integer", name="string")}),
    "note": (("note",), (), {"target_type": "string", "target_id": "integer"}),
    "pin": (("pin",), (), {"repo_owner": "string", "repo_id": "integer", "issue_id": "integer"}),
}
LISTS_OF_USERS = {"members": ("team",), "watchers": ISSUE, "fans": ("idol",)}
FACTS = {
    "user": {"key": ["id", "login"]},
    "team": {"belongs_to": "org"},
    "repo": {"key": [["owner", "id"]]},
    "label": {"within": "repo"},
    "issue": {"within": "repo"},
    "comment": {"within": "issue"},
}
FOREIGN_KEYS = {
    "user": {"manager_id": "user.id"},
    "repo": {"org_id": "org.id"},
    "issue": {"author": "user.login", "label_ids[]": "label.id", "epic_id": "issue.id"},
    "comment": {"user.id": "user.id"},
    "note": {"target_id": ["user.id", "org.id"]},
    "pin": {"repo_owner": "repo.owner", "repo_id": "repo.id", "issue_id": "issue.id"},
}


class Row(NamedTuple):
    key: tuple
    fields: dict


def _under(child, parent):
    return child.key[: len(parent.key)] == parent.key


def _refers(path, target="id"):
    return lambda row, other: row.fields[path] == other.fields[target]


def _noted(kind):
    return lambda note, other: (note.fields["target_type"], note.fields["target_id"]) == (kind, other.fields["id"])


def _pinned(pin, other):
    return (pin.fields["repo_owner"], pin.fields["repo_id"], pin.fields["issue_id"])[: len(other.key)] == other.key


def _labelled(issue, label):
    return issue.key[:2] == label.key[:2] and label.key[2] in issue.fields["label_ids"]


# An entity, the other one, the relation's name if it needs one, and whether two rows are related.
RELATIONS = [
    ("team", "org", None, _refers("_org")),
    ("repo", "org", None, _refers("org_id")),
    ("label", "repo", None, _under),
    ("issue", "repo", None, _under),
    ("comment", "issue", None, _under),
    ("comment", "repo", None, _under),
    ("comment", "user", None, lambda comment, user: comment.fields["user"]["id"] == user.key[0]),
    ("issue", "user", "author", _refers("author", "login")),
    ("issue", "label", None, _labelled),
    ("note", "user", None, _noted("user")),
    ("note", "org", None, _noted("org")),
    ("pin", "repo", "repo", _pinned),
    ("pin", "issue", None, _pinned),
    ("user", "team", "members", lambda user, team: user.key[0] in team.fields["_members"]),
    ("user", "issue", "watchers", lambda user, issue: user.key[0] in issue.fields["_watchers"]),
    ("user", "user", "fans", lambda fan, user: fan.key[0] in user.fields["_fans"]),
    ("user", "user", "manager", _refers("manager_id")),
    ("issue", "issue", "epic", lambda issue, epic: (*issue.key[:2], issue.fields["epic_id"]) == epic.key),
]


def install(catalog, lacks=()):
    """Ingests the forge with its true map. Its lists lack some fields, and filter by the others."""
    paths, tools = {}, {}

    def add(name, keys, entity=None, **facts):
        verb, kinds = name.partition("_")[0], {"owner": "string"}
        inputs = [parameter(each, "path", kinds.get(each, "integer")) for each in keys]
        fields = entity and {"id": "integer", "name": "string", "size": "integer", **ENTITIES[entity][2]}
        rows = {"list": {"at": "[]", "covers": "all", "lacks": [each for each in lacks if each in (fields or ())]}}
        tools[name] = {"returns": [{"entity": entity, **rows.get(verb, {"covers": "one"}), **facts}] if entity else []}
        for path in ("name", "org_id", "author", "target_id", "repo_id") if verb == "list" and lacks else ():
            if path in fields:
                inputs.append(parameter(f"by_{path}", kind=fields[path]))
                key = {"is": FOREIGN_KEYS[entity][path]} if path != "name" else {}
                tools[name].setdefault("parameters", {})[f"by_{path}"] = {"filters": path, **key}
        result = entity and (array(record(**fields)) if verb == "list" else record(**fields))
        path = "".join(f"/{each}s/{{{each}}}" for each in keys) + f"/{name}"
        paths[path] = {"delete" if verb == "delete" else "get": operation(name, returns=result, parameters=inputs)}

    entities = {}
    for entity, (keys, parent, _) in ENTITIES.items():
        add(f"list_{entity}", parent, entity)
        add(f"get_{entity}", keys, entity)
        add(f"delete_{entity}", keys)
        fields = {path: {"is": key} for path, key in FOREIGN_KEYS.get(entity, {}).items()}
        entities[entity] = {"key": "id", "name": "name", "fields": fields, **FACTS.get(entity, {})}
    entities["note"]["fields"]["target_id"]["type_in"] = "target_type"
    for name, parent in LISTS_OF_USERS.items():
        add(f"list_{name}", parent, "user", **{"as": name})
        add(f"delete_{name}", (*parent, "user"))
    parameters = {name: {"is": f"{name}.id"} for name in ENTITIES} | {
        "owner": {"is": "repo.owner"},
        "idol": {"is": "user.id"},
    }
    catalog.ingest(spec(paths), name="forge")
    catalog.apply_map({"forge": {"parameters": parameters, "entities": entities, "tools": tools}})
    return catalog


class Forge:
    """Keys and names repeat across parents and entities, so that a join on too little gives a wrong row."""

    def __init__(self, seed, lacks=()):
        self.random = random = Random(seed)
        self.rows, self.written, self._lacks = {}, [], lacks
        sizes, pick, ids = iter(random.sample(range(1000), 1000)), random.choice, [(1,), (2,), (3,), (4,)]

        def make(entity, keys, fields=lambda _: {}):
            rows = ((key, {"id": key[-1], "name": pick("abc"), "size": next(sizes), **fields(key)}) for key in keys)
            self.rows[entity] = [Row(*each) for each in rows]

        def below(entity):
            return [(*row.key, number) for row, number in product(self.rows[entity], (1, 2, 3))]

        def some():
            return random.sample((1, 2, 3), pick((0, 1, 2)))

        def issue(_):
            return {
                "label_ids": some(),
                "_watchers": some(),
                "author": f"u{pick('123')}",
                "epic_id": pick((None, 1, 2)),
            }

        def comment(_):
            user = pick(self.rows["user"]).fields
            return {"user": {"id": user["id"], "name": user["name"]}}

        make("user", ids, lambda key: {"login": f"u{key[0]}", "manager_id": pick((None, 1, 2, 3)), "_fans": some()})
        make("org", ids)
        make("team", ids, lambda _: {"_org": pick((1, 2, 3)), "_members": some()})
        make("repo", product("xy", (1, 2)), lambda key: {"owner": key[0], "org_id": pick((1, 2, 3))})
        make("label", below("repo"))
        make("issue", below("repo"), issue)
        make("comment", [key for key in below("issue") if key[-1] == 1 or random.random() < 0.3][1:], comment)
        make("note", ids, lambda _: {"target_type": pick(("user", "org")), "target_id": pick((1, 2))})
        make("pin", ids, lambda _: dict(zip(FOREIGN_KEYS["pin"], pick(self.rows["issue"]).key, strict=True)))

    def __call__(self, tool, arguments):
        """The server."""
        verb, entity = tool.name.split("_")
        key = tuple(arguments[each.name] for each in tool.metadata.api_contract.consumes if each.required)
        if verb == "delete":
            return self.written.append(key)
        if verb == "get":
            return next(_shown(each, ()) for each in self.rows[entity] if each.key == key)
        if entity in LISTS_OF_USERS:
            (parent,) = (
                each for each in self.rows[LISTS_OF_USERS[entity][-1].replace("idol", "user")] if each.key == key
            )
            rows = [each for each in self.rows["user"] if each.key[0] in parent.fields[f"_{entity}"]]
        elif entity == "team":
            rows = [each for each in self.rows[entity] if (each.fields["_org"],) == key]
        else:
            rows = [each for each in self.rows[entity] if each.key[: len(key)] == key]
        filters = {name.removeprefix("by_"): value for name, value in arguments.items() if name.startswith("by_")}
        return [_shown(each, self._lacks) for each in rows if all(each.fields[k] == v for k, v in filters.items())]

    def case(self):
        """A call with finds, and the keys that it must write."""
        random = self.random
        if random.random() < 0.15:
            name, keys = random.choice([*LISTS_OF_USERS.items()][:2])
            (parent, parents), (find, users) = self.find(keys[-1], 1), self.find("user", 0)
            pairs = [(*a.key, *b.key) for a, b in product(parents, users) if b.key[0] in a.fields[f"_{name}"]]
            find |= {"as": name}
            arguments = random.choice([{keys[-1]: parent, "user": find}, {"user": find | {"of": parent}}])
            return {"name": f"delete_{name}", "arguments": arguments}, pairs
        entity, arguments = random.choice([*ENTITIES]), {}
        rows, above = self.rows[entity], [each for each in ENTITIES[entity][0][:-1] if each != "owner"]
        if above and random.random() < 0.5:  # the call's other arguments name a parent
            parent = random.choice(above)
            find, parents = self.find(parent, 1)
            if is_plain := random.random() < 0.4:
                parents = [random.choice(self.rows[parent])]
            arguments = dict(zip(ENTITIES[parent][0], parents[0].key, strict=True)) if is_plain else {parent: find}
            rows = [each for each in rows if any(_under(each, one) for one in parents)]
        # Deeper finds for issues would keep to the call's repository too.
        arguments[entity], rows = self.find(entity, 1 if arguments else 2, rows, may_sort=True)
        return {"name": f"delete_{entity}", "arguments": arguments}, [each.key for each in rows]

    def find(self, entity, depth, rows=None, may_sort=False):
        """A find, and the rows that it means."""
        random, find = self.random, {"find": entity, "take": "all"}
        rows = self.rows[entity] if rows is None else rows
        for part in random.sample(["name", "id", "where", "not", "any", "of", "of"], random.choice((0, 1, 1, 2))):
            if part == "name" or (part == "id" and entity not in ("comment", "repo")):
                find[part] = random.choice("abc" if part == "name" else (1, 2))
                rows = [each for each in rows if each.fields[part] == find[part]]
            elif part == "of" and depth and "as" not in find:
                other, name, is_related = random.choice(_relations_of(entity))
                inner, others = self.find(other, depth - 1, may_sort=other in ("user", "org", "team"))
                if not name or part not in find:
                    find |= {"of": [*find.get("of", ()), inner]} | ({"as": name} if name else {})
                    rows = [each for each in rows if any(is_related(each, one) for one in others)]
            elif part in ("where", "not", "any"):
                tests = [self._where(entity, depth) for _ in range(1 + (part == "any"))]
                find[part] = [where for where, _ in tests] if part == "any" else tests[0][0]
                rows = [each for each in rows if any(holds(each) for _, holds in tests) != (part == "not")]
        if may_sort and random.random() < 0.3 and rows:
            find |= {"sort": "-size", "take": random.choice((1, 2))}
            rows = sorted(rows, key=lambda each: -each.fields["size"])[: find["take"]]
        return find, rows

    def _where(self, entity, depth):
        """A condition, and its test of a row."""
        random = self.random
        kind = random.choice(["size", "find", "find", "name", "count"] if depth else ["size"])
        held = [each for each in RELATIONS if each[0] == entity and each[2] != "fans"]
        children = [each for each in RELATIONS if each[1] == entity and each[2] in (None, *LISTS_OF_USERS)]
        if kind == "count" and (children := [each for each in children if each[:2] != ("comment", "repo")]):
            (child, _, name, is_related), test = random.choice(children), random.choice(("gt", "eq", "lt"))
            holds, count = getattr(operator, test), random.choice((0, 1))
            where = {name or f"{child}s": {"count": {test: count}}}
            return where, lambda row: holds(sum(is_related(each, row) for each in self.rows[child]), count)
        if kind in ("find", "name") and held:
            _, other, name, is_related = random.choice(held)
            value, others = self.find(other, depth - 1)
            if kind == "name" and name not in LISTS_OF_USERS and entity not in ("note", "pin"):
                value = random.choice("abc")
                others = [each for each in self.rows[other] if each.fields["name"] == value]
            return {name or other: value}, lambda row: any(is_related(row, each) for each in others)
        return {"size": {"gt": 400}}, lambda row: row.fields["size"] > 400


def _shown(row, lacks):
    return {name: value for name, value in row.fields.items() if name[0] != "_" and name not in lacks}


def _relations_of(entity):
    """Those in either direction. Of an entity's own, `of` gives a user's fans, and the manager that a user names."""
    found = []
    for own, other, name, test in RELATIONS:
        if own == entity and (other != entity or name == "fans"):
            found.append((other, name, test))
        elif other == entity:
            found.append((own, name, lambda a, b, test=test: test(b, a)))
    return found
