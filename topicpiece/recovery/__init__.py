"""Topics over pieces to topics over words: tensors in, tensors out."""
