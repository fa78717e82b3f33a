name: ${topicpiece.usual_tokenizer:${model.name},${tokenizer.pieces},${recovery.method}}
