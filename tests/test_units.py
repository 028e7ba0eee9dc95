from datetime import timedelta

import pytest

from jupyter_profiler.errors import InputError
from jupyter_profiler.units import parse_seconds


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("500ms", 0.5), ("2s", 2), ("1m", 60), ("1.5", 1.5), (3, 3), (" 2 S ", 2), (timedelta(seconds=4), 4)],
)
def test_durations(given, seconds):
    assert parse_seconds(given) == seconds


@pytest.mark.parametrize("given", ["", "soon", "-1", "2 parsecs", "1,5s", "nan", "inf", "1e999", True, [1]])
def test_a_malformed_duration_is_refused_with_the_forms(given):
    with pytest.raises(InputError, match="500ms, 2s, 1m"):
        parse_seconds(given)
