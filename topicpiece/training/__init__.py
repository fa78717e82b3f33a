"""What a model must offer (`network`), and its trainers: EM, Adam and tomotopy's samplers."""
