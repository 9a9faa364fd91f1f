from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

#: Small whole numbers make duplicates, lines and planes likely.
ANY_POINTS = arrays(
    float,
    st.tuples(st.integers(1, 80), st.just(3)),
    elements=st.floats() | st.integers(-3, 3),
    fill=st.nothing(),
)
