"""Fits a ranker's weights to examples, and tests them on other domains."""

from collections import Counter
from collections.abc import Sequence

from mapper.shops.ranking import NO_CANDIDATE, Features, Ranker, softmax
from scripts.page_ranker.examples import Example, Labelled

_FOLDS = 5
_STEPS = 60
_PRIOR = 4.0
"""How strongly a weight is drawn to its starting value: the inverse variance of a normal prior."""


def train(examples: Sequence[Labelled], start: Features) -> Ranker:
    """Maximise the probability of the right values, by gradient descent with AdaGrad's steps."""
    weights, squares = dict(start), dict.fromkeys(start, 1e-6)
    # A shop counts once, however many of its pages and their copies there are.
    counts = Counter((page.domain, bool(each.right)) for page, each in examples)
    cases = [
        (*_choices(each), 1 / counts[page.domain, bool(each.right)]) for page, each in examples
    ]
    # A count, such as of lines, moves a score further than a yes or no does, so it is held harder.
    values = [pair for choices, _, _ in cases for each in choices for pair in each.items()]
    priors = dict.fromkeys(start, _PRIOR)
    for name, value in values:
        priors[name] = max(priors[name], _PRIOR * value * value)
    for _ in range(_STEPS):
        ranker = Ranker(weights)
        gradient = {name: priors[name] * (weights[name] - start[name]) for name in start}
        for choices, is_right, share in cases:
            predicted = softmax([ranker.score(features) for features in choices])
            total = sum(p for p, right in zip(predicted, is_right, strict=True) if right) or 1e-300
            for features, p, right in zip(choices, predicted, is_right, strict=True):
                error = share * (p - right * p / total)
                for name, value in features.items() if abs(error) > 1e-5 else ():
                    gradient[name] += error * value
        for name, slope in gradient.items():
            squares[name] += slope * slope
            weights[name] -= 0.3 * slope / squares[name] ** 0.5
    return Ranker({name: round(weight, 2) for name, weight in weights.items()})


def _choices(example: Example) -> tuple[list[Features], list[bool]]:
    is_right = [value in example.right for value in example.values]
    choices = [*example.candidates, example.none or NO_CANDIDATE]
    sparse: list[Features] = [{k: v for k, v in each.items() if v} for each in choices]
    return sparse, [*is_right, not any(is_right)]


def outcome(ranker: Ranker, example: Example) -> str:
    """`right`, `wrong`, or `missed` if the ranker gives nothing and a candidate is right."""
    best = ranker.rank(example.candidates, example.values, example.none or NO_CANDIDATE).best
    if best is None:
        return "missed" if example.right.intersection(example.values) else "right"
    return "right" if example.values[best] in example.right else "wrong"


def cross_validate(examples: Sequence[Labelled], start: Features) -> list[str]:
    """Each example's outcome, by weights that were learned without any page of its domain."""
    domains = sorted({page.domain for page, _ in examples})
    fold = {domain: number % _FOLDS for number, domain in enumerate(domains)}
    rankers = [
        train([each for each in examples if fold[each[0].domain] != number], start)
        for number in range(_FOLDS)
    ]
    return [outcome(rankers[fold[page.domain]], example) for page, example in examples]
