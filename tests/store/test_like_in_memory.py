"""Any sequence of operations gives what LangGraph's `InMemoryStore` gives."""

import tempfile

from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from brain_graph import Brain

labels = st.sampled_from(["u", "U", "jo-b", "jo_b", "/etc", "팀"])
namespaces = st.lists(labels, min_size=1, max_size=3).map(tuple) | st.just(("u", "jo_b"))
keys = st.sampled_from(["k", "K", "../k", "", "키"])
numbers = st.sampled_from([-1, 0, 1, 1.5, True, "2"])
scalars = st.sampled_from([None, False, 0, 1, "", "a", "예산"])
fields = st.sampled_from(["a", "b"])
nested = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(fields, inner),
    max_leaves=3,
)
# InMemoryStore raises when it orders what is not a number, so every value has one.
values = st.fixed_dictionaries({"n": numbers}, optional={"a": nested, "b": nested})
equalities = st.dictionaries(st.sampled_from(["$eq", "$ne"]), nested, min_size=1)
orderings = st.dictionaries(st.sampled_from(["$gt", "$gte", "$lt", "$lte"]), numbers, min_size=1)
filters = st.one_of(
    st.none(),
    st.dictionaries(fields, nested | equalities, max_size=1),
    st.fixed_dictionaries({"n": orderings}),
)
prefixes = st.lists(labels, max_size=2).map(tuple) | st.just(())
conditions = st.builds(
    MatchCondition,
    st.sampled_from(["prefix", "suffix"]),
    st.lists(labels | st.just("*"), min_size=1, max_size=2).map(tuple),
)
limits, offsets = st.sampled_from([100, 2, 0]), st.sampled_from([0, 0, 1, 3])
puts = st.builds(PutOp, namespaces, keys, values, st.none(), st.none())
operations = st.one_of(
    puts,
    st.builds(PutOp, namespaces, keys, st.none(), st.none(), st.none()),
    st.builds(GetOp, namespaces, keys),
    st.builds(SearchOp, prefixes, filters, limits, offsets, st.none()),
    st.builds(
        ListNamespacesOp,
        st.lists(conditions, max_size=2).map(tuple),
        st.none() | st.integers(1, 3),
        limits,
        offsets,
    ),
)


def content(result):
    if isinstance(result, list):
        return [content(each) for each in result]
    return (result.namespace, result.key, result.value) if hasattr(result, "key") else result


def expected(reference, op):
    """InMemoryStore keeps a namespace that was only read or is empty again; databases do not."""
    fresh = InMemoryStore()
    for item in reference.search((), limit=1000):
        fresh.put(item.namespace, item.key, item.value)
    return content(fresh.batch([op])[0])


@given(
    st.lists(puts, min_size=5, max_size=15), st.lists(st.lists(operations, max_size=4), min_size=4)
)
def test_batches_agree(first, later):
    reference = InMemoryStore()
    with tempfile.TemporaryDirectory() as folder, Brain(folder, embeddings=None) as brain:
        for batch in [first, *later, [SearchOp((), limit=1000)]]:
            wanted = [expected(reference, op) for op in batch]
            assert content(brain.store().batch(batch)) == wanted
            holds = {item.namespace for item in reference.search((), limit=1000)}
            last = {(op.namespace, op.key): op for op in batch if isinstance(op, PutOp)}
            reference.batch(
                op
                for op in last.values()
                if op.value is not None or (op.namespace in holds and reference.get(*op[:2]))
            )
        brain.close()
        assert content(brain.store().search((), limit=1000)) == wanted[0]
