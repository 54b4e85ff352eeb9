import pytest

from evals.fuzz import run_batch
from evals.fuzzing.properties import PROPERTIES, Property


@pytest.mark.parametrize(
    "name", [name for name in PROPERTIES if name.startswith(("dates", "edits"))]
)
def test_property(name):
    run_batch(PROPERTIES[name], batch_seed=0, examples=60)


def test_a_broken_property_is_reported():
    def no_text_has_a_digit(text, today):
        assert not any(map(str.isdigit, text))

    with pytest.raises(AssertionError):
        run_batch(Property(no_text_has_a_digit, PROPERTIES["dates_are_read_or_refused"].inputs), 0)
