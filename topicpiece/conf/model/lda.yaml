name: lda
