"""python -m tests.quality [TOPIC...] measures the answers beside those of other methods."""

from tests.bench.common import run_topics

run_topics("quality")
