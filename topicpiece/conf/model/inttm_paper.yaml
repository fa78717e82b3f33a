# @package _global_
# IntTM as the paper's Table 2 has it: Wallach's model for Eq. 29, and Source-LDA's prior for Eq. 6.
model:
  name: ntm
  xi: 1
  source_prior: paper
paper:
  sources: {ntm: "${oc.select:paper.articles,null}"}
