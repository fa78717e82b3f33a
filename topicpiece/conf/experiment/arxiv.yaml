# @package _global_
# The BPE paper's study of arXiv abstracts.
defaults:
  - /paper
  - override /data: arxiv
  - override /tokenizer: llama
  - override /recovery: hmean

cleaning:
  min_word_count: 50
paper:
  metadata: {dmr: [category]} # our choice: the paper names none
  k100:
    words:
      lda: {alpha: 1, eta: 0.0001}
      dmr: {alpha: 1, eta: 0.0001}
      prodlda: {layers: 1, units: 4096, dropout: 0}
      combined_tm: {layers: 2, units: 4096, dropout: 0}
    pieces:
      lda: {alpha: 1, eta: 0.01}
      dmr: {alpha: 1, eta: 0.01}
      prodlda: {layers: 1, units: 3072, dropout: 0}
      combined_tm: {layers: 2, units: 3072, dropout: 0}
  k200:
    words:
      lda: {alpha: 1, eta: 0.0001}
      dmr: {alpha: 1, eta: 0.0001}
      prodlda: {layers: 2, units: 4096, dropout: 0}
      combined_tm: {layers: 2, units: 4096, dropout: 0.1}
    pieces:
      lda: {alpha: 1, eta: 0.0001}
      dmr: {alpha: 1, eta: 0.0001}
      prodlda: {layers: 1, units: 3072, dropout: 0}
      combined_tm: {layers: 2, units: 2048, dropout: 0.1}
