"""A few seconds of the soak, chiefly for the sanitizers."""

from tests.faults.soak import soak


def test_each_answer_is_right_for_one_moment(start_server):
    server = start_server("--threads", 3)
    done, _ = soak(server, 4)
    assert min(done["reads"], done["writes"]) > 10
    assert done["contended rounds"] > 1
    assert server.metric("graphkin_cache_evictions_total") > 0
