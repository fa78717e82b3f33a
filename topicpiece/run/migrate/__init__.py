"""The only code that knows older formats. It hands on today's, and changes no stored file.

`record` is for `run.json`, `files` for a run's other files, and `pickles` for `TopicModel`'s.
`values` says what a run meant by a setting that it does not state.
"""
