"""`of` and a call's other keys select rows only by a relation that is sure to be the one meant."""

import pytest
import yaml

from goals import call, find
from helpers import array, operation, parameter, paths_of, record, spec
from toolpath import FindError

NAMED = record(id="integer", name="string")
TICKET = record(id="integer", name="string", requester_id="integer", assignee_id="integer")
OPERATIONS = {
    "GET /users": operation("listUsers", returns=array(record(id="integer", name="string", server="string"))),
    "GET /users/{user}/servers/{server}": operation("getServer", returns=record(name="string")),
    "DELETE /users/{user}/servers/{server}": operation("stopServer"),
    "GET /tickets": operation("listTickets", returns=array(TICKET), parameters=[parameter("user", kind="integer")]),
    "DELETE /tickets/{ticket}": operation("deleteTicket"),
    "GET /reviews": operation(
        "listReviews", returns=array(record(id="integer", creator_id="integer", original_author_id="integer"))
    ),
    "DELETE /reviews/{review}": operation("deleteReview"),
    "GET /teams": operation("listTeams", returns=array(NAMED)),
    "GET /teams/{team}/seats": operation("listSeats", returns=array(record(id="integer", user_id="integer"))),
    "DELETE /teams/{team}/members/{user}": operation("removeMember"),
    "GET /playlists/{playlist}/tracks": operation("listTracks", returns=array(NAMED)),
    "POST /playlists/{playlist}/tracks": operation("addTrack", body=record(track="integer")),
    "DELETE /playlists/{playlist}/tracks": operation("dropTrack", body=record(track="integer")),
    "GET /playlists": operation("listPlaylists", returns=array(NAMED)),
    "GET /jobs": operation("listJobs", returns=array(NAMED), parameters=[parameter("stage")]),
    "DELETE /jobs/{job}": operation("deleteJob", parameters=[parameter("stage")]),
    "GET /pages": operation("listPages", returns=array(record(id="integer", owner_id="string", owner_type="string"))),
    "DELETE /pages/{page}": operation("deletePage"),
    "GET /sites/{owner}/{slug}": operation("getSite", returns=record(id="integer", owner="string", slug="string")),
    "POST /stars": operation("star", body=record(site="integer")),
    "POST /seat-removals": operation("removeSeat", body=record(team="integer", payer="integer", seat="integer")),
    "GET /racks": operation("listRacks", returns=array(record(hosts=array(NAMED)))),
    "POST /reboots": operation("reboot", body=record(host="integer")),
    "GET /items": operation("listItems", returns=array(record(id="integer", name="string", team_id="integer"))),
    "DELETE /teams/{team}/items/{item}": operation("deleteItem"),
    "PUT /teams/{team}/items/{item}": operation("adoptItem"),
    "POST /alerts": operation(
        "alert", body=record(about=record(id="integer", type={"type": "string", "enum": ["ticket_reference"]}))
    ),
}
MAP = """
parameters:
  user: {is: user.id}
  team: {is: team.id}
  server: {is: server.name}
  track: {is: track.id}
  site: {is: site.id}
  payer: {is: team.id}
  seat: {is: seat.id}
  host: {is: host.id}
  item: {is: item.id}
  about.id: {is: ticket.id}
entities:
  user: {fields: {server: {is: server.name}}}
  server: {key: name, name: name, within: user}
  ticket: {fields: {requester_id: {is: user.id}, assignee_id: {is: user.id}}}
  review: {fields: {creator_id: {is: user.id}}}
  seat: {key: id, name: [], within: team, fields: {user_id: {is: user.id}}}
  track: {key: id, name: name, within: [], belongs_to: []}
  page: {fields: {owner_id: {is: [user.id, team.id], type_in: owner_type}}}
  site: {key: [id, [owner, slug]], name: slug, within: []}
  host: {key: id, name: name}
  item: {within: [], belongs_to: []}
tools:
  listRacks: {returns: [{entity: host, at: "[].hosts[]", covers: all}]}
  getSite: {parameters: {owner: {is: site.owner}, slug: {is: site.slug}}}
  listJobs: {parameters: {stage: {widest: [live, test]}}}
  listTickets: {parameters: {user: {filters: none}}}
  listTracks: {returns: [{entity: track, at: "[]", covers: all}]}
"""
ADA = find("user", "Ada")


@pytest.fixture(scope="module")
def hub(new_catalog):
    catalog = new_catalog(spec(paths_of(OPERATIONS, texts=("server", "owner", "slug")), title="Hub"))
    catalog.apply_map({"hub": yaml.safe_load(MAP)})
    return catalog


def written(catalog, made):
    sent = []

    def server(tool, given):
        match tool.name:
            case "listUsers":
                return [{"id": 1, "name": "Ada", "server": "main"}]
            case "listTeams":
                return [{"id": 5, "name": "A"}, {"id": 6, "name": "B"}]
            case "listSeats":
                return [{"id": given["team"] * 10, "user_id": given["team"] - 4}]
            case "listPlaylists":
                return [{"id": 3, "name": "Gym"}, {"id": 4, "name": "Car"}]
            case "listTracks":
                return [{"id": 9, "name": "Duet"}] * (given["playlist"] == 3)
            case "getSite":
                return {"id": len(given["owner"] + given["slug"]), **given}
            case "listRacks":
                return [{"hosts": [{"id": 1, "name": "a"}]}, {"hosts": [{"id": 2, "name": "b"}]}]
            case "listItems":
                return [{"id": 1, "name": "a", "team_id": 5}, {"id": 2, "name": "a", "team_id": 6}]
            case "listJobs":
                return [{"id": {"live": 1, "test": 2}[given["stage"]], "name": "sync"}]
            case "listPages":
                return [
                    {"id": 1, "owner_id": "5", "owner_type": "user"},
                    {"id": 2, "owner_id": "5", "owner_type": "team"},
                ]
            case "listTickets":
                return [{"id": 9, "name": "Duet"}]
        return sent.append(given)

    assert catalog.run([made], server, approve=True).finish().type == "plan_completed"
    return sent


@pytest.mark.parametrize(
    ("made", "sent"),
    [
        (call("stopServer", server=find("server", "gpu", of=ADA)), {"user": 1, "server": "gpu"}),
        (call("removeMember", user=find("seat", where={"user": "Ada"})), {"team": 5, "user": 1}),
        (call("dropTrack", playlist=3, track=find("track", "Duet")), {"playlist": 3, "track": 9}),
        (call("addTrack", playlist=4, track=find("track", "Duet")), {"playlist": 4, "track": 9}),
        (call("deleteJob", stage="test", job=find("job", "sync")), {"job": 2, "stage": "test"}),
        (call("deletePage", page=find("page", where={"owner": "A"})), {"page": 2}),
        (call("deletePage", page=find("page", where={"owner": {"ne": "A"}})), {"page": 1}),
        (call("star", site=find("site", "blog", where={"owner": "ada"})), {"site": 7}),
        (call("removeSeat", team=6, payer=6, seat=find("seat")), {"team": 6, "payer": 6, "seat": 60}),
        (call("reboot", host=find("host", take=1)), {"host": 1}),
        (call("deleteItem", team=6, item=find("item", "a")), {"team": 6, "item": 2}),
        (call("adoptItem", team=6, item=find("item", where={"id": 1})), {"team": 6, "item": 1}),
        (call("alert", about=find("ticket", "Duet")), {"about": {"type": "ticket_reference", "id": 9}}),
    ],
)
def test_what_is_written(hub, made, sent):
    assert written(hub, made) == [sent]


@pytest.mark.parametrize(
    ("made", "said"),
    [
        (call("deleteTicket", ticket=find("ticket", of=ADA, take="all")), "Nearest: user, assignee, requester"),
        (call("star", site=find("site", where={"owner": "ada"})), "No read lists them"),
        (call("deleteItem", item=find("item", where={"name": find("item", id=1)})), "Say with `get`"),
        (call("removeSeat", team=5, payer=6, seat=find("seat")), "could each be the parent"),
        (call("deleteJob", job=find("job", "sync")), "Give `stage`"),
        (call("deleteReview", review=find("review", of=ADA, take="all")), "(?s)with `as`.*In doubt.*original_author"),
        (
            call("deleteTicket", ticket=find("team", "A")),
            "If it takes the key of team, state.*ticket: {is: hub/team.id}",
        ),
        (call("deleteTicket", ticket=find("ticket", where={"name.text": "x"})), "state.*name.text: {type: TYPE}"),
    ],
)
def test_what_is_refused(hub, made, said):
    with pytest.raises(FindError, match=said):
        hub.resolve([made])


def test_a_query_is_refused_where_a_run_would_ask_for_a_parent(hub):
    with pytest.raises(FindError, match="Which user is signed in"):
        hub.query(find("server", "gpu", of=find("me")), lambda tool, given: {})
