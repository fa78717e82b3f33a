"""`topicpiece open`: the report's page, served from a run folder to its user alone.

`serving` listens, `app` checks each request, and `answers` replies from the run. `search` has the
index of its texts, and `coder` keeps its coding sheet. Only `open` imports these modules.
"""
