site_name: topicpiece
use_directory_urls: false # so that the built pages open without a server
strict: true
hooks: [docs/hooks.py]
exclude_docs: "hooks.py\n__pycache__"
extra_css: [site.css]
theme:
  name: readthedocs
  highlightjs: false # which would be fetched from another host
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - Getting started: [tutorial.md, guide.md, glossary.md]
  - Your texts: [inputs.md, cleaning.md, short-texts.md]
  - Your topics: [topics.md, names.md, report.md, findings.md, codes.md, updating.md]
  - Models: [models.md, neural.md, gibbs.md, own-models.md]
  - Experiments: [researchers.md, evaluation.md, sweeps.md, studies.md, scale.md]
  - Measurements: [quality.md, performance.md, papers.md]
  - Reference: [python.md, api.md, settings.md, formats.md, architecture.md, changelog.md]
