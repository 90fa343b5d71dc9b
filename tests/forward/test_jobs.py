"""Forwarded tools that run as jobs."""

from tests.forward.fronts import READ, said


def test_the_servers_content_comes_with_the_job_and_its_question_is_refused(stranger):
    tools = {"read": READ | {"job": {"wait": "0s"}}}
    with stranger.client(tools, options={"answers": {"forward": True}}) as client:
        slow, asking = client.call("read", wait=0.3), client.call("read", do="ask")
        done = client.call("get_job", job_id=slow["job_id"])
        assert (slow["status"], done["status"]) == ("working", "done")
        assert said(done["content"])["count"] >= 1
        assert client.error("get_job", job_id=asking["job_id"])["job_id"] == asking["job_id"]
        assert client.questions == []
