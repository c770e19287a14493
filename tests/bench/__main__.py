"""python -m tests.bench [TOPIC...] runs the benchmarks, or just those named."""

from tests.bench.common import run_topics

run_topics("bench")
