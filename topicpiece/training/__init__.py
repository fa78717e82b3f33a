"""Training: the neural models with Lightning, LDA and DMR with tomotopy."""
