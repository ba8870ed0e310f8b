"""A seed's services."""

from random import Random

from benchmarks.judge.entities import draw_entities
from benchmarks.judge.lies import tell_lies
from benchmarks.judge.model import Service, World
from benchmarks.judge.operations import Designer
from benchmarks.judge.style import Style
from benchmarks.judge.vocabulary import DOMAINS


def generate(seed: int, honesty: str | None = None, services: int | None = None) -> World:
    """The same world for the same arguments. What is not given is drawn from the seed."""
    rng = Random(f"world {seed}")
    drawn_honesty, drawn_count = rng.choice(["true", "true", "vague", "lying"]), rng.choice([1] * 10 + [2, 3])
    world = World(seed, honesty or drawn_honesty, [])
    for domain in rng.sample(DOMAINS, 3)[: services or drawn_count]:
        style = Style.draw(rng, vague=world.honesty == "vague")
        foreign = world.services[-1].entities[1] if world.services else None
        service = Service(domain.source, style, draw_entities(rng, domain, style, foreign))
        service.operations = Designer(rng, service).operations()
        if world.honesty == "lying":
            tell_lies(Random(f"lies {seed} {service.name}"), service)
        world.services.append(service)
    return world
