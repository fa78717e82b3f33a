name: source_lda
