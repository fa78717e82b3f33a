# @package _global_
# The BPE paper's study of Yahoo! Answers' best answers.
defaults:
  - /paper
  - override /data: yahoo
  - override /tokenizer: llama
  - override /recovery: hmean

cleaning:
  min_word_count: 20
paper:
  metadata: {dmr: [category]} # our choice: the paper names none
  k100:
    words:
      lda: {alpha: 1, eta: 0.001}
      dmr: {alpha: 0.5, eta: 0.001}
      prodlda: {layers: 1, units: 2048, dropout: 0.1}
      combined_tm: {layers: 2, units: 2048, dropout: 0}
    pieces:
      lda: {alpha: 1, eta: 0.001}
      dmr: {alpha: 1, eta: 0.001}
      prodlda: {layers: 1, units: 1024, dropout: 0.1}
      combined_tm: {layers: 2, units: 1024, dropout: 0}
  k200:
    words:
      lda: {alpha: 1, eta: 0.0001}
      dmr: {alpha: 1, eta: 0.0001}
      prodlda: {layers: 2, units: 4096, dropout: 0.1}
      combined_tm: {layers: 2, units: 2048, dropout: 0}
    pieces:
      lda: {alpha: 1, eta: 0.0001}
      dmr: {alpha: 1, eta: 0.001}
      prodlda: {layers: 2, units: 512, dropout: 0.2}
      combined_tm: {layers: 1, units: 512, dropout: 0.1}
