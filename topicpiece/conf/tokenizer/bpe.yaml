name: bpe
