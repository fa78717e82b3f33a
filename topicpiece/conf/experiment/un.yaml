# @package _global_
# The BPE paper's study of UN General Debate paragraphs.
defaults:
  - /paper
  - override /data: un
  - override /tokenizer: llama
  - override /recovery: hmean

cleaning:
  min_word_count: 10
paper:
  metadata: {dmr: [year]} # our choice: the paper names none
  k100:
    words:
      lda: {alpha: 1, eta: 0.01}
      dmr: {alpha: 1, eta: 0.01}
      prodlda: {layers: 1, units: 4096, dropout: 0.1}
      combined_tm: {layers: 1, units: 4096, dropout: 0.1}
    pieces:
      lda: {alpha: 1, eta: 0.001}
      dmr: {alpha: 1, eta: 0.01}
      prodlda: {layers: 2, units: 1024, dropout: 0.1}
      combined_tm: {layers: 2, units: 2048, dropout: 0.1}
  k200:
    words:
      lda: {alpha: 1, eta: 0.01}
      dmr: {alpha: 1, eta: 0.01}
      prodlda: {layers: 2, units: 4096, dropout: 0.1}
      combined_tm: {layers: 2, units: 2048, dropout: 0.1}
    pieces:
      lda: {alpha: 1, eta: 0.01}
      dmr: {alpha: 1, eta: 0.0001}
      prodlda: {layers: 2, units: 3072, dropout: 0.1}
      combined_tm: {layers: 1, units: 2048, dropout: 0.1}
