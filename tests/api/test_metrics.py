"""What /metrics says of the data, read by Prometheus's own parser."""

from prometheus_client.parser import text_string_to_metric_families

from tests.graphs import molecules
from tests.wire import wait_until


def read_metrics(server):
    families = list(text_string_to_metric_families(server.send("GET", "/metrics").text))
    assert len({family.name for family in families}) == len(families)
    return {family.name: family for family in families}


def test_each_corpus_has_its_size_under_its_exact_name(start_server):
    server = start_server()
    names = ["plain", 'a"} 1', "back\\slash\\", "\\n", "%s%n", "é\u2028, =#"]
    paths = {name: "".join(f"%{byte:02x}" for byte in name.encode()) for name in names}
    for count, path in enumerate(paths.values(), 1):
        server.load(path, molecules(count))
    server.call("PUT", "/v1/corpora/empty")
    server.call("DELETE", "/v1/corpora/plain")

    corpora, metrics = server.get("/v1/corpora")["corpora"], read_metrics(server)
    assert {each["name"] for each in corpora} == {"empty", *names[1:]}
    for size in ["graphs", "vertices", "edges"]:
        samples = metrics[f"graphkin_corpus_{size}"].samples
        assert [(each.labels, each.value) for each in samples] == [
            ({"corpus": each["name"]}, each[size]) for each in corpora
        ]


def test_the_version(server):
    (sample,) = read_metrics(server)["graphkin_build_info"].samples
    assert (sample.labels, sample.value) == ({"version": server.get("/healthz")["version"]}, 1)


def test_the_database_counts_with_its_log_even_behind_a_link(start_server, tmp_path):
    (tmp_path / "link.db").symlink_to(tmp_path / "real.db")
    server = start_server(db=tmp_path / "link.db")
    before = server.metric("graphkin_database_bytes")
    server.load("c", molecules(300))

    def on_disk():
        return sum((tmp_path / name).stat().st_size for name in ["real.db", "real.db-wal"])

    wait_until(lambda: server.metric("graphkin_database_bytes") == on_disk() > before)


def test_a_failed_job_stays_counted_once_it_is_deleted(start_server):
    server = start_server("--max-results", "1M")
    corpus = server.load("c", molecules(400, size=5))
    assert read_metrics(server)["graphkin_jobs_failed"].type == "counter"
    # The size of a text result shows only as it is written.
    for body, state, failures in [({"rows": molecules(1)}, "succeeded", 0), ({}, "failed", 1)]:
        body |= {"kernel": "wl", "format": "csv"}
        job = "/v1/jobs/" + server.post(f"{corpus}/matrix?async=true", body)["id"]
        wait_until(lambda job=job, state=state: server.get(job)["state"] == state)
        server.call("DELETE", job)
        assert server.metric("graphkin_jobs_failed_total") == failures
