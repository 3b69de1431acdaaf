"""The promises hold on hidden labels, over many draws of the given ones."""

import numpy as np
import pytest

import fastsrc
from fastsrc._methods.names import METHODS
from fastsrc._promises.max_error import least_margin
from fastsrc._tasks.figures import auc
from tests.datasets import planted
from tests.helpers import ignore_advice

Y = np.arange(300) % 3
A = planted(Y, 0.08, 0.025)
FEW_MEMBERS = {"candidates": [{"method": "lssvm"}, {"method": "spread"}]}


def draws(count, n_labels):
    for seed in range(count):
        yield {i: Y[i] for i in np.random.default_rng(seed).permutation(300)[:n_labels].tolist()}


@ignore_advice
@pytest.mark.parametrize("method", METHODS)
def test_sets_cover_and_hold_the_best_class(method):
    options = {"auto": FEW_MEMBERS, "blend": FEW_MEMBERS, "trees": {"rounds": 10}}.get(method, {})
    covered = []
    for known in draws(8, 120):
        result = fastsrc.predict_vertices(A, known, method, confidence=0.9, **options)
        entries = np.arange(len(result.vertices))
        assert result.sets[entries, result.predicted].all()
        assert result.answered is result.typicality is None
        covered.append(result.sets[entries, Y[result.vertices]].mean())
    assert 0.87 <= np.mean(covered) <= 0.97


@ignore_advice
@pytest.mark.parametrize(("count", "bound"), [(30, 0.2), (140, 0.1), (1000, 0.1), (1000, 0.02)])
@pytest.mark.parametrize("n_queries", [20, 2000])
@pytest.mark.parametrize("is_flat", [False, True])
def test_the_bound_is_passed_in_at_most_one_draw_in_ten(count, bound, n_queries, is_flat):
    """The worst case is an error just over the bound at every margin."""
    rng, passed, answered = np.random.default_rng(0), [], []
    for _ in range(300):
        margin = rng.random(count + n_queries)
        is_wrong = rng.random(len(margin)) < (1.05 * bound if is_flat else (1 - margin) ** 4)
        least = least_margin(margin[:count], is_wrong[:count], bound, n_queries)
        answers = is_wrong[count:][margin[count:] >= (np.inf if least is None else least)]
        passed.append(answers.sum() > bound * len(answers))
        answered.append(len(answers))
    assert np.mean(passed) <= 0.1
    assert is_flat or np.mean(answered) > 0.05 * n_queries


@ignore_advice
def test_the_answers_keep_the_bound_on_a_graph():
    results = [fastsrc.predict_vertices(A, y, "lssvm", max_error=0.2) for y in draws(30, 150)]
    wrong = [(r.predicted != Y[r.vertices])[r.answered] for r in results]
    assert np.mean([each.sum() > 0.2 * len(each) for each in wrong]) <= 0.1
    assert np.mean([len(each) for each in wrong]) > 30


def test_too_few_labels_say_how_many_it_takes():
    with pytest.warns(UserWarning, match="it takes at least 45"):
        result = fastsrc.predict_vertices(A, next(draws(1, 40)), "spread", max_error=0.05)
    assert not result.answered.any()
    assert len(result.predicted) == 260
    with pytest.warns(UserWarning, match="it takes at least 99 labels"):
        assert fastsrc.predict_vertices(A, next(draws(1, 40)), "spread", confidence=0.99).sets.all()


@ignore_advice
@pytest.mark.parametrize("kind", ["graph", "features", "kernel"])
def test_typicality_tells_a_class_without_labels(kind):
    X = np.random.default_rng(0).normal(size=(300, 3)) + 6 * np.eye(3)[Y]
    kernel = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 8)
    data, flagged = {"graph": planted(Y, 0.15, 0.01), "features": X, "kernel": kernel}[kind], []
    for known in draws(10, 150):
        seen = {i: label for i, label in known.items() if label < 2}
        result = fastsrc.predict_vertices(data, seen, "lssvm", kind=kind, novelty=True)
        is_seen = Y[result.vertices] < 2
        assert auc(result.typicality, is_seen) > 0.95
        flagged.append(np.mean(result.typicality[is_seen] <= 0.05))
    assert 0.02 < np.mean(flagged) < 0.08


@ignore_advice
def test_evaluate_calibrates_without_the_test_labels():
    promises, test = {"confidence": 0.9, "max_error": 0.3, "novelty": True}, range(150, 300)
    scored = fastsrc.evaluate(A, Y, "lssvm", test=test, **promises)
    plain = fastsrc.predict_vertices(A, dict(enumerate(Y[:150])), "lssvm", **promises)
    names = ["answered", "set", "typicality"]
    assert scored.to_frame()[names].equals(plain.to_frame()[names])


@ignore_advice
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("known", [{0: "a", 1: "b"}, {0: "a", 3: "a", 1: "b"}])
def test_a_label_or_two_promise_nothing(method, known):
    promises = {"confidence": 0.9, "max_error": 0.1, "novelty": True}
    result = fastsrc.predict_vertices(A[:40, :40], known, method, **promises)
    assert result.sets.all()
    assert not result.answered.any()
    assert result.typicality.min() >= 0.25


@pytest.mark.parametrize("promise", [{"confidence": 90}, {"max_error": -1}, {"novelty": "yes"}])
def test_a_bad_value_is_refused(promise):
    with pytest.raises((ValueError, TypeError), match=next(iter(promise))):
        fastsrc.predict_vertices(A, {0: 1}, **promise)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_rounding_does_not_order_equal_margins():
    is_wrong = np.arange(60) >= 30
    assert least_margin(1 - 1e-16 * np.arange(60), is_wrong, 0.3, None) is None
    assert least_margin(1 - 1e-3 * np.arange(60), is_wrong, 0.3, None) < 1
