"""python -m tests.quality [TOPIC...] measures the answers beside the peers', or just those named."""

from tests.bench.common import run_topics

run_topics("quality")
