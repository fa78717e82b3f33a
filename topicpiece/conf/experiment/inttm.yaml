# @package _global_
# The IntTM paper's Table 2: its eight models on each corpus in data.path, and their intrusion study.
# IntTM comes three times: as the paper has it, with our prior, and with our ranking of words too.
defaults:
  - override /tokenizer: word

paper:
  articles: wikipedia # IntTM's knowledge source. The paper discovers its own there
  word_vectors: sentence-transformers/all-MiniLM-L6-v2 # the paper's are word2vec's
  sources: {inttm: "${paper.articles}"}

knowledge:
  source: ${oc.select:paper.sources.${model.name},null}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: hlda,hdp,inttm_paper,inttm,inttm_attribution,ntm,ntsntm,sawetm,vrtm,vrtm_w2v
  callbacks:
    study:
      _target_: topicpiece.sweep.study.Study
      tasks: [word, topic]
      questions: 20
