"""A strategy for nested values of all the kinds that are stored without a codec."""

import datetime as dt

from hypothesis import strategies as st

from state.kit import nested

zones = st.none() | st.sampled_from([dt.UTC, dt.timezone(dt.timedelta(minutes=-90))])
hashable = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(min_value=2**60),
    st.text(max_size=3),
    st.sampled_from(["__kind__", "value", "part", "\ud800"]),
    st.binary(max_size=3),
    st.uuids(),
    st.dates(),
    st.timedeltas(),
    st.datetimes(timezones=zones),
    st.times(timezones=zones),
    st.fractions(),
    st.frozensets(st.integers(0, 3)),
)
any_value = nested(hashable | st.floats() | st.decimals() | st.complex_numbers(), keys=hashable)
