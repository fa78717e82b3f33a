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
  - Tutorial: tutorial.md
  - Which model?: models.md
  - Guides:
      - For analysts: analysts.md
      - For researchers: researchers.md
      - From other tools: coming-from.md
  - Your texts: [inputs.md, cleaning.md, preparation.md, scale.md]
  - Findings:
      [stability.md, keywords.md, names.md, knowledge.md, report.md, findings.md, effects.md, updating.md]
  - Models: [admixture.md, neural.md, gibbs.md, inttm.md, trees.md, baselines.md, own-models.md, recovery.md]
  - Experiments: [evaluation.md, sweeps.md, lightning.md, comparing.md, studies.md, gpu.md, clusters.md]
  - Measurements: [quality.md, performance.md, reproduction.md]
  - Reference: [python.md, api.md, settings.md, formats.md, glossary.md, architecture.md, changelog.md]
