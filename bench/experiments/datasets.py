"""The made-up graphs of the experiments, as lines of Turtle. Each is the same on every run."""
import random
from collections.abc import Iterator

PREFIX = "PREFIX : <http://example.org/>\n"

STAFF, PAYMENTS, ITEMS = 20, 5, 2  # Of a department, an employee and a payment.
FRIENDS = 6
LAYERS = 13
CHAIN_STARTS = 100
SYLLABLES = "an bel cor dun el fir gal hem is jor kel lum mor nar os pel".split()


def payments(triples: int) -> Iterator[str]:
    """Departments of equal size. The records of any one are spread evenly over the whole file."""
    departments = triples // (1 + STAFF * (2 + PAYMENTS * (2 + 2 * ITEMS)))
    employees = departments * STAFF
    paid = employees * PAYMENTS
    for d in range(departments):
        yield f":department{d} a :Department .\n"
    for e in range(employees):
        yield f":employee{e} a :Employee ; :worksFor :department{e % departments} .\n"
    for p in range(paid):
        yield f":payment{p} :paidTo :employee{p % employees} ; :amount {100 + p // departments} .\n"
    for i in range(paid * ITEMS):
        yield f":item{i} :itemOf :payment{i % paid} ; :quantity {1 + i // departments % 9} .\n"


def friends(people: int) -> Iterator[str]:
    """Everyone knows the same number of others, chosen at random, so no order has locality."""
    rng = random.Random(2)
    for person in range(people):
        known = ", ".join(f":person{other}" for other in rng.sample(range(people), FRIENDS))
        yield f":person{person} :knows {known} .\n"


def chains(width: int) -> Iterator[str]:
    """Layers of nodes, each mapped one to one and at random onto the next by its own predicate."""
    rng = random.Random(3)
    for layer in range(LAYERS + 1):
        for node in range(width):
            yield f":n{layer}_{node} a :Layer{layer} .\n"
    for node in rng.sample(range(width), CHAIN_STARTS):
        yield f":n0_{node} a :Start .\n"
    for layer in range(LAYERS):
        for node, target in enumerate(rng.sample(range(width), width)):
            yield f":n{layer}_{node} :next{layer + 1} :n{layer + 1}_{target} .\n"


def documents(count: int) -> Iterator[str]:
    """Documents with a score, a title and a few citations; some neither cite nor are cited."""
    rng = random.Random(4)
    for number in range(count):
        title = " ".join("".join(rng.choices(SYLLABLES, k=3)) for _ in range(3))
        cited = "".join(f" ; :cites :document{rng.randrange(count)}"
                        for _ in range(rng.randrange(5)))
        yield (f":document{number} a :Document ; :score {rng.randrange(10000)} ;"
               f' :year {rng.randrange(1990, 2020)} ; :title "{title}"{cited} .\n')
