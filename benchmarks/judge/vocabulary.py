"""The words of the generated APIs."""

from typing import NamedTuple


class Domain(NamedTuple):
    source: str
    person: str
    root: str
    child: str
    leaf: str
    twin: str  # an entity that looks like the root or the child, and is neither
    states: tuple[str, ...]
    amount: str
    relations: tuple[str, str]  # from a child to a person


def _domain(line: str) -> Domain:
    *nouns, states, amount, relations = (cell.strip() for cell in line.split("|"))
    return Domain(*nouns, tuple(states.split()), amount, tuple(relations.split()))


DOMAINS = [
    _domain(line)
    for line in """
tracker | user | project | task | comment | project template | open blocked closed | estimate | assignee reporter
billing | accountant | customer | invoice | charge | invoice schedule | draft sent paid | amount | approver issuer
fleet | driver | depot | vehicle | inspection | vehicle model | active parked retired | mileage | keeper mechanic
campus | teacher | school | course | lesson | course proposal | planned running finished | seats | tutor examiner
hosting | operator | cluster | machine | snapshot | machine image | running stopped failed | memory | owner creator
press | editor | magazine | article | revision | article pitch | draft review published | word count | author reviewer
clinic | doctor | ward | patient | prescription | ward round | admitted waiting discharged | weight | attending referrer
stock | employee | warehouse | shipment | parcel | shipment quote | packed shipped lost | volume | packer checker
helpdesk | agent | mailbox | ticket | reply | ticket form | new pending solved | minutes | handler requester
farming | grower | farm | plot | harvest | farm lease | sown fallow flooded | area | tenant surveyor
builds | developer | pipeline | job | artifact | pipeline trigger | queued passed broken | duration | starter watcher
events | organizer | venue | booking | guest | venue group | held confirmed cancelled | deposit | host planner
""".strip().splitlines()
]

FIRST_NAMES = ["Ada", "Bruno", "Chen", "Dara", "Emeka", "Farah", "Göran", "Hana", "Ines", "Jamal", "Kira", "Luis"]
LAST_NAMES = ["Abara", "Berg", "Costa", "Dietz", "O'Neil", "Fujii", "Grant", "Haddad"]
WORDS = "Atlas Birch Cobalt Delta Ember Fjord Garnet Harbor Indigo Juniper Kestrel Lumen Maple Nimbus Onyx".split()
ENDINGS = ["North", "South", "Two", "R&D", "50%", "West", "Prime", "Café"]
TAGS = ["red", "red-team", "urgent", "legacy", "beta", "internal"]
CITIES = ["Lyon", "Osaka", "Porto", "Port Said", "Quito"]
PRIORITIES = ("low", "medium", "high", "critical")
TIERS = ("basic", "plus", "premium")
