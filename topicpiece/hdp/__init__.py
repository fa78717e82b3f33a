"""The hierarchical Dirichlet process sampler behind `hdp`, `source_lda` and `inttm`."""
