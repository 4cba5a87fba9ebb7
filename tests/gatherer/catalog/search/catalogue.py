"""A seeded catalogue with every kind of value that searches count and rank by."""

import random

from tests.shops import item

WORDS = "kettle kettles kettlebell steel steely lamp case for blue pan mug iron".split()


def products(count, seed=1):
    pick = random.Random(seed)

    def words(least, most):
        return " ".join(pick.choices(WORDS, k=pick.randint(least, most)))

    return [
        item(
            f"P{number}",
            words(1, 4),
            f"{pick.choice([pick.randrange(1, 40_000) / 100, 9.99, 25]):.2f} "
            + pick.choice(["EUR", "EUR", "USD"]),
            description=words(1, 5),
            brand=pick.choice(["Lumo", "LUMO", "Steel", "Fjellby", "Kettle", ""]),
            category=pick.choice(["Home > Lamp", "home > lamp", "HOME > Pan", "Iron", ""]),
            availability=pick.choice(["in stock", "out of stock"]),
            condition=pick.choice(["new", "used", ""]),
            colour=pick.choice(["Blue", "blue", "Red/Blue", ""]),
            seller=pick.choice(["Northlight", "Orbex"]),
        )
        for number in range(count)
    ]
